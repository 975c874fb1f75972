rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 700000000
  files:
  - duration:
      nanoseconds: 700000000
    message_count: 20
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000030000000
  message_count: 20
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000030000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 8
    topic_metadata:
      name: /relations
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/RelationArray
      type_description_hash: 
        RIHS01_4cec2a6d474d45e8c153c2c5463aff53e2963429e598b918e6575389b580ef5d
  - message_count: 8
    topic_metadata:
      name: /facts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/FactArray
      type_description_hash: 
        RIHS01_684f9aa46d698e3bbf19bd948b7c745ef0d319e81bbc442241a1c0345bcf4ff4
  - message_count: 4
    topic_metadata:
      name: /fact_changes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/FactChanges
      type_description_hash: 
        RIHS01_ae1ce93cb75063555d5218f417ba4fa2a201db9e991d84529b44e96cdd0ebebe
  version: 8

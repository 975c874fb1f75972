rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1000000000
  files:
  - duration:
      nanoseconds: 1000000000
    message_count: 25
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 25
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 6
    topic_metadata:
      name: /views
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/View
      type_description_hash: 
        RIHS01_64349b4f8e780d7897195e4e26dd90b997f5db695b1a95a8f2cb6f9d7d676f95
  - message_count: 6
    topic_metadata:
      name: /relations
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/RelationArray
      type_description_hash: 
        RIHS01_4cec2a6d474d45e8c153c2c5463aff53e2963429e598b918e6575389b580ef5d
  - message_count: 6
    topic_metadata:
      name: /facts
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: spatial_relations_ros/msg/FactArray
      type_description_hash: 
        RIHS01_684f9aa46d698e3bbf19bd948b7c745ef0d319e81bbc442241a1c0345bcf4ff4
  - message_count: 6
    topic_metadata:
      name: /overlay/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  - message_count: 1
    topic_metadata:
      name: /fact_changes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: spatial_relations_ros/msg/FactChanges
      type_description_hash: 
        RIHS01_ae1ce93cb75063555d5218f417ba4fa2a201db9e991d84529b44e96cdd0ebebe
  version: 8

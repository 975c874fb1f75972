rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2500000000
  files:
  - duration:
      nanoseconds: 2500000000
    message_count: 49
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 49
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 14
    topic_metadata:
      name: /cues
      offered_qos_profiles: []
      serialization_format: cdr
      type: spatial_relations_ros/msg/Cues
      type_description_hash: 
        RIHS01_b0a297458f13eabeae5d8a02281334243a562b32922e906c2549a2d15a9af6a6
  - message_count: 14
    topic_metadata:
      name: /views
      offered_qos_profiles: []
      serialization_format: cdr
      type: spatial_relations_ros/msg/View
      type_description_hash: 
        RIHS01_64349b4f8e780d7897195e4e26dd90b997f5db695b1a95a8f2cb6f9d7d676f95
  - message_count: 14
    topic_metadata:
      name: /relations
      offered_qos_profiles: []
      serialization_format: cdr
      type: spatial_relations_ros/msg/RelationArray
      type_description_hash: 
        RIHS01_4cec2a6d474d45e8c153c2c5463aff53e2963429e598b918e6575389b580ef5d
  - message_count: 7
    topic_metadata:
      name: /events
      offered_qos_profiles: []
      serialization_format: cdr
      type: spatial_relations_ros/msg/Event
      type_description_hash: 
        RIHS01_bfaf478bc49e347f7dc89175ecfeb4574744cbfe7a55f96f57d501a8d1a9c3ea
  version: 9

rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 4930000000
  files:
  - duration:
      nanoseconds: 4930000000
    message_count: 100
    path: clip.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 100
  relative_file_paths:
  - clip.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 50
    topic_metadata:
      name: /image/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  - message_count: 50
    topic_metadata:
      name: /detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  version: 8

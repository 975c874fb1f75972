# isaac_ros_yolov8. Written from its source; untried on hardware.
# Its decoder gives boxes in the network's input, class numbers as text, and no ids.
#   ros2 launch spatial_relations_ros spatial_relations.launch.xml config:=THIS_FILE image:=... detections:=/detections_output
/**/relation_node:
  ros__parameters:
    pairing: stamp
    # Check the overlay. This must match your image encoder: stretch or centre_crop if it does not pad.
    box_mapping: letterbox
    detector_width: 640
    detector_height: 640
    # class_names: /path/to/your/data.yaml

# isaac_ros_yolov8. Written from its source; untried on hardware.
# Its decoder gives boxes in the network's input, class numbers as text, and no ids.
#   ros2 launch spatial_relations_ros spatial_relations.launch.xml config:=THIS_FILE image:=... detections:=/detections_output
/**/relation_node:
  ros__parameters:
    pairing: stamp
    # The image encoder keeps the aspect ratio and pads both sides alike, unless you changed its enable_padding or
    # keep_aspect_ratio. Check the overlay.
    box_mapping: letterbox
    detector_width: 640
    detector_height: 640
    # class_names: /path/to/your/data.yaml

# yolo_ros (github.com/mgonzs13/yolo_ros). Written from its message definitions; untried on hardware.
# It copies the image's header and gives boxes in the image's pixels. /yolo/tracking has ids; /yolo/detections has none.
# Newer releases put the camera's name between, as in /yolo/CAMERA/tracking. `ros2 topic list` shows which you have.
#   ros2 launch spatial_relations_ros spatial_relations.launch.xml config:=THIS_FILE image:=... detections:=/yolo/tracking
/**/relation_node:
  ros__parameters:
    pairing: stamp
    box_mapping: none
    trust_ids: true

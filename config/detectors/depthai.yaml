# depthai-ros with an on-camera detector. Written from its source; untried on hardware.
# Boxes are in the pixels of the network's input, and `id` holds the class number.
#   ros2 launch spatial_relations_ros spatial_relations.launch.xml config:=THIS_FILE image:=/oak/rgb/image_raw detections:=/oak/nn/detections
# By default the driver publishes Detection3DArray on /oak/nn/spatial_detections instead, which is read as well.
/**/relation_node:
  ros__parameters:
    trust_ids: false
    # The preview is the middle of the image, unless the camera's i_keep_preview_aspect_ratio is off: then use stretch.
    box_mapping: centre_crop
    # The network's input size, which the driver logs at start-up; with nn.i_disable_resize, the preview's size.
    detector_width: 300
    detector_height: 300
    # Each stream's stamp is converted from the device's clock on its own, so allow half a frame.
    stamp_tolerance: 0.016

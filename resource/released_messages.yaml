# Messages of earlier releases, for stored bags that embed no definitions.
spatial_relations_ros:
  msg/View: [std_msgs/Header header, uint64 epoch, bool fresh, "float64[] motion", string fixed_frame, "float64[] pose",
    "float64[] intrinsics", "float64[] places", uint32 depth_width, "uint16[] depth"]
  msg/Cues: [std_msgs/Header header, string blind, bool followed, "string[] predicted", "string[] withdrawn",
    "string[] touched", "float32[] grippers", "SceneObject[] tentative", "string[] labels", "float64[] motion"]

# One detected object in one image.

string id                # The detector's id, or our tracker's. Stable within an epoch.
string label             # The class; empty if the detector gave none.
float32 score            # The detector's score. The bundled one's is the probability that this is such a thing.
float32[4] box           # x0, y0, x1, y1 in the pixels of the image as it came, clipped to it.
uint32 detection_index   # Its place in the detection array.
bool has_pose            # Whether the detector gave a pose.
geometry_msgs/Pose pose  # That pose.
string pose_frame_id     # The frame of that pose; empty if the detector named none.
float32[] appearance     # A colour histogram, to recognise the object after it was hidden. May be empty.

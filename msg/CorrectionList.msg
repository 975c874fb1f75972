# What detector_node was shown and told to reject, oldest first. It passes to `watch`, and may change.

string[] keys                          # For `undone` in a Correction.
string[] labels                        # Of each.
bool[] rejected                        # Whether the thing does not have that label.
sensor_msgs/CompressedImage[] pictures # Of each, cut to the thing.

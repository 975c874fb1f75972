# What is known of one image beyond its objects and relations. It passes between our own nodes, and may change.

std_msgs/Header header   # The image's.
string blind             # Why the image shows nothing of the present; empty if it does.
bool followed            # Whether the bundled detector follows the objects, so that a missing one has moved.
string[] predicted       # Ids of the objects whose boxes were not measured. They are no evidence.
string[] withdrawn       # Ids that turned out not to be what they were called.
string[] touched         # Ids of the objects that an arm or a hand is with.
float32[] grippers       # x0, y0, x1, y1 of each gripper and hand.
SceneObject[] tentative  # Boxes that may have one of the labels, and are not sure enough to be followed.
string[] labels          # What the bundled detector looks for.
float64[] motion         # As in View, from the bundled detector. May be empty.

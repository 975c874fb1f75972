# All that one camera knows of one image, unnamed things included. It passes between our own nodes, and may change.

std_msgs/Header header   # The image's.
uint8 version            # Of this layout, which is 1.
RelationArray scene      # With every track. A pair that was not judged is NaN, and detector_node judges none.
uint8[] holds            # N*N*P decisions, laid out as the probabilities are. The scene lists no relations.
uint8[] flags            # For each track: 1 labelled, 2 measured, 4 a surface, 8 touched by an arm or a hand.
float32[] objectness     # For each track, the probability that it is a whole thing.
string[] candidates      # For each track, the labels that it might have, with a line break between two.
float32[] embeddings     # For each track, the finder's unit vector, or zeros. May be empty.
float64[] places         # For each track: position x y z, then size x y z, in metres. NaN without depth.
bool fresh               # False if nothing changed, and the relations are those of an earlier image.
string blindness         # Why the image shows nothing of the present; empty if it does.
bool followed            # Whether the bundled detector follows the things, so that a missing one has moved.
uint32 cuts              # How often the picture has jumped to another scene.
string[] labels          # What the bundled detector looks for.
string[] present         # Those of them that are known to be there, once for each thing.
string[] offered_labels  # The labels that are missing or doubtful, once for each of their likeliest things.
float32[] offered_boxes  # x0, y0, x1, y1 of those things.
float32[] grippers       # x0, y0, x1, y1 of each gripper and hand.
float32[] left_out       # The same for each thing that there was no room for.
string limit             # The limit that left those out, in words.
float64[] motion         # 2x3, by rows: how the camera's motion moved the picture since the last view. May be empty.
string fixed_frame       # The frame of pose and places. Empty if the pose is not known, and then so is all below.
float64[] pose           # 4x4, by rows: from the camera's optical frame to the fixed one.
float64[] intrinsics     # fx, fy, cx, cy.
uint32 depth_width       # Of depth.
uint16[] depth           # The whole view at a low resolution, in millimetres; 0 for no reading. May be empty.

# What the user or the verifier told one node, for the detector of every camera. It passes between our own nodes, and may change.

string sender            # The node's full name.
string camera            # For a rejection or opinions: the frame_id of the camera whose tracks they are about.
string rejected_id       # That track's id; empty for a shown object.
string opinions          # The verifier's, as JSON: logits by a track's id and then by label.
string label             # For a shown object: as in ShowObject.
float32[4] box           # Likewise.
sensor_msgs/Image image  # Likewise, and never empty.
bool is_not              # Whether that thing does not have the label.
string undone            # The key of an entry in a CorrectionList, to take it back.

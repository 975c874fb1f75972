# What relation_node knows of one image beyond its RelationArray. fact_node joins the two by header and epoch.

std_msgs/Header header  # The image's.
uint64 epoch            # As in RelationArray.
bool fresh              # False if nothing changed, and the relations are those of an earlier image.
float64[] motion        # 2x3, by rows: how the camera's motion moved the picture since the last View. May be empty.
string fixed_frame      # The frame of pose and places. Empty if the pose is not known, and then so is all below.
float64[] pose          # 4x4, by rows: from the camera's optical frame to the fixed one.
float64[] intrinsics    # fx, fy, cx, cy.
float64[] places        # For each object: position x y z, then size x y z, in metres. NaN without depth.
uint32 depth_width      # Of depth.
uint16[] depth          # The whole view at a low resolution, in millimetres; 0 for no reading. May be empty.

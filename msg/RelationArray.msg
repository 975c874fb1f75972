# All relations in one image.

std_msgs/Header header   # The image's.
uint32 image_width       # In pixels.
uint32 image_height      # In pixels.
uint16 rotation          # Degrees clockwise that turn the image upright. Relations refer to the upright view.
uint64 epoch             # Changes when the node restarts or time jumps back. Ids mean nothing across epochs.
SceneObject[] objects    # The N objects.
Relation[] relations     # What holds, free of contradictions.
string[] predicates      # The P predicates that were judged.
string[] meanings        # For each, which of the package's nine predicates it is; empty for a model's own.
float32[] thresholds     # For each, the probability from which it holds.
float32[] probabilities  # N*N*P values: [(subject * N + object) * P + predicate].

# The second head. With another seed and unshifted features, it makes other mistakes than the first.
extends: first_head.yaml
feature_shift: 0.0
seed: 1

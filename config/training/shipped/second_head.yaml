# The default model's second head. It trains in one long stage, with shifted features, and so makes other mistakes than the first.
extends: first_head.yaml
data:
  - {path: $WORK/rendered, share: 0.52, held_out: 0.03}
  - {path: $WORK/hard, share: 0.28, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.2, views: 8, calibrates: [on, in, above]}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.07, drop: 0.08}
feature_shift: 1.0
epochs: 18
seed: 1

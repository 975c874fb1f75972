# The boxes-only model's second stage, which adds the hard scenes and badly cut boxes.
extends: boxes.yaml
start_from: $WORK/runs/boxes
data:
  - {path: $WORK/rendered, share: 0.6, held_out: 0.03}
  - {path: $WORK/hard, share: 0.28, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.12, calibrates: [on, in, above]}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.07, drop: 0.08}
epochs: 6
epoch_size: 8000
learning_rate: 0.001

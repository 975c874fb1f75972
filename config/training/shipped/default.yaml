# The default model: both heads joined, and calibrated.
extends: first_head.yaml
options: {heads: 2}
warm_start: [$WORK/runs/first_head, $WORK/runs/second_head]
data:
  - {path: $WORK/calibration, held_out: 0.99}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, calibrates: [on, in, above]}
epochs: 0

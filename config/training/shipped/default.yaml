# The default model is calibrated on ordinary scenes, in which few things line up.
extends: first_head.yaml
start_from: $WORK/runs/lined_up
data:
  - {path: $WORK/calibration, held_out: 0.99}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, calibrates: [on, in, above]}
epochs: 0

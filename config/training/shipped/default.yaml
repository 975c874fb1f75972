# The default model: both heads joined, with half of the frame seen coarsely for speed, and calibrated like that.
extends: first_head.yaml
options: {heads: 2}
preprocessing: {size: [336, 252], focus: true, zooms: 6, coarse: 0.5}
warm_start: [$WORK/runs/first_head_hard, $WORK/runs/second_head]
data:
  - {path: $WORK/calibration, held_out: 0.99}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, calibrates: [on, in, above]}
epochs: 0

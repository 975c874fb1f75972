# The shipped boxes-only model. Boxes cannot tell a thing that is barely lifted, so it ends on scenes without those.
extends: boxes.yaml
start_from: $WORK/runs/boxes
data:
  - {path: $WORK/boxes, share: 0.6, held_out: 0.01}
  - {path: $WORK/rendered, share: 0.33, held_out: 0.03}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.07, calibrates: [on, in, above]}
epochs: 5
learning_rate: 0.001

# The first head's second stage.
extends: boxes_hard.yaml
start_from: $WORK/runs/first_head
data:
  - {path: $WORK/rendered, share: 0.5, held_out: 0.03}
  - {path: $WORK/hard, share: 0.28, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.22, views: 8, calibrates: [on, in, above]}

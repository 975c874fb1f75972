# The default model's second head. It sees the real images less often, and so makes other mistakes than the first.
extends: first_head.yaml
data:
  - {path: $WORK/rendered, share: 0.62, held_out: 0.03}
  - {path: $WORK/hard, share: 0.28, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.1, views: 8, calibrates: [on, in, above]}
epochs: 9

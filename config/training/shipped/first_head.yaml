# The default model's first head. It learns on the coarse tokens that it will be given.
extends: boxes.yaml
architecture: scene_relativit
backbone:
  name: vit_small_patch14_dinov2
  source: facebook/dinov2-small
  sha256: ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1
preprocessing: {size: [336, 252], focus: true, zooms: 6, coarse: 0.5}
warm_start: [$WORK/runs/boxes]
data:
  - {path: $WORK/rendered, share: 0.32, held_out: 0.03}
  - {path: $WORK/hard, share: 0.13, held_out: 0.02}
  - {path: $WORK/handling, share: 0.3, held_out: 0.03}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.17, views: 4, calibrates: [on, in, above]}
  - {path: $WORK/found.jsonl, images: $REAL_IMAGES, share: 0.08, views: 2}
feature_shift: 1.0
epochs: 6
epoch_size: 6000
learning_rate: 0.0015

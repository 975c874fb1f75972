# The default model's first head, first stage. tools/rebuild-weights sets the variables.
extends: boxes.yaml
architecture: scene_relativit
backbone:
  name: vit_small_patch14_dinov2
  source: facebook/dinov2-small
  sha256: ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1
preprocessing: {size: [336, 252], focus: true, zooms: 6}
warm_start: [$WORK/runs/boxes]
data:
  - {path: $WORK/rendered, share: 0.75, held_out: 0.03}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.25, views: 8, calibrates: [on, in, above]}
epochs: 5
epoch_size: 8000
learning_rate: 0.0015

# The default model's first head. It learns on the coarse tokens that it will be given.
extends: boxes.yaml
architecture: scene_relativit
options: {words_settle: true}
backbone:
  name: vit_small_patch14_dinov2
  source: facebook/dinov2-small
  sha256: ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1
preprocessing: {size: [336, 252], focus: true, zooms: 6, coarse: 0.5}
warm_start: [$WORK/runs/boxes]
data:
  - {path: $WORK/rendered, share: 0.22, held_out: 0.03}
  - {path: $WORK/hard, share: 0.1, held_out: 0.02}
  - {path: $WORK/handling, share: 0.25, held_out: 0.03}
  - {path: $WORK/lineups, share: 0.22, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.14, views: 4, calibrates: [on, in, above]}
  - {path: $WORK/found.jsonl, images: $REAL_IMAGES, share: 0.07, views: 2}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.04, drop: 0.08,
  drop_arms: 0.7, drop_words: 0.5, scraps: 0.08}
lifted_weight: 6
feature_shift: 1.0
epochs: 8
epoch_size: 6000
learning_rate: 0.0015

# The shipped boxes-only model. With no pixels to go by, it needs more scenes, and no held things to confuse with resting ones.
extends: boxes.yaml
data:
  - {path: $WORK/more_boxes, share: 0.6, held_out: 0.01}
  - {path: $WORK/rendered, share: 0.22, held_out: 0.03}
  - {path: $WORK/hard, share: 0.1, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.08, calibrates: [on, in, above]}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.04, drop: 0.08,
  drop_arms: 0.7, drop_words: 0.6}
epoch_size: 18000

# The boxes-only model. tools/rebuild-weights sets WORK and REAL_IMAGES.
architecture: scene_boxes
data:
  - {path: $WORK/boxes, share: 0.68, held_out: 0.01}
  - {path: $WORK/rendered, share: 0.26, held_out: 0.03}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.06, calibrates: [on, in, above]}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, drop: 0.08}
predicate_weights: {on: 4, in: 4, above: 3, under: 0, left_of: 0.3, right_of: 0.3, in_front_of: 0.7, behind: 0.7}
epochs: 10
epoch_size: 15000
batch_size: 24
learning_rate: 0.002
warmup_epochs: 0.3
weight_decay: 0.05

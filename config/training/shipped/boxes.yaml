# The boxes-only model from which the default's heads start. tools/rebuild-weights sets the variables.
architecture: scene_boxes
words: [table, counter, desk, floor, plate, saucer, tray, board, cloth, placemat, book, block, bowl, pot, pan, basket,
  crate, bin, container, sink, drawer, shelf, rack, box, cup, mug, glass, jar, can, bottle, lid, gripper, hand]
data:
  - {path: $WORK/boxes, share: 0.58, held_out: 0.01}
  - {path: $WORK/rendered, share: 0.14, held_out: 0.03}
  - {path: $WORK/hard, share: 0.08, held_out: 0.02}
  - {path: $WORK/handling, share: 0.12, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.08, calibrates: [on, in, above]}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.04, drop: 0.08,
  drop_arms: 0.7, drop_words: 0.35}
predicate_weights: {on: 4, in: 4, above: 3, under: 0, left_of: 0.3, right_of: 0.3, in_front_of: 0.7, behind: 0.7}
epochs: 10
epoch_size: 12000
batch_size: 24
learning_rate: 0.002
warmup_epochs: 0.3
weight_decay: 0.05

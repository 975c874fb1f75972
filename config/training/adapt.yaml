# What `spatial-relations train --from MODEL` uses: a few minutes on a CPU for a few hundred images.
keep: 0.3
augmentation: {crop: 0.8, flip: true, colour: 0.2, box_noise: 0.05, drop: 0.05}
predicate_weights: {on: 4, in: 4, above: 3}
epochs: 5
epoch_size: 1000
batch_size: 16
learning_rate: 0.0004

# What `spatial-relations train --from MODEL` uses: a few minutes on a CPU for a few hundred images.
keep: 0.3
most_forgotten: 1.0
augmentation: {crop: 0.8, flip: true, colour: 0.2, box_noise: 0.08, box_errors: 0.07, drop: 0.05}
predicate_weights: {on: 4, in: 4, above: 3}
epochs: 2
epoch_size: 1000
repeats: 15
batch_size: 16
learning_rate: 0.0004
# A few held-out frames, often with no negative labels, would undo the model's own calibration.
calibrate: false

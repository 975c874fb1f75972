architecture: box_mlp
backbone: null
learning_rate: 1.0e-3

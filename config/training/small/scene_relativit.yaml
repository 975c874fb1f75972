# On the same small backbone as the others, but frozen.
architecture: scene_relativit
learning_rate: 1.0e-3

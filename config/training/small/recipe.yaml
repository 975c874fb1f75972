# The paper's comparison at a size for two CPU cores: the first three blocks of DINOv2-S, at 84x84.
extends: ../paper/spatialsense.yaml
backbone: {name: vit_small_patch14_dinov2, source: facebook/dinov2-small, arguments: {depth: 3}}
preprocessing: {size: [84, 84]}
augmentation: {flip: true, colour: 0.2}
epochs: 3
warmup_epochs: 0.2
batch_size: 16
learning_rate: 2.0e-4
layer_decay: 0.3

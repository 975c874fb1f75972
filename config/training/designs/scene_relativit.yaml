architecture: scene_relativit
backbone: {name: vit_small_patch14_dinov2, source: facebook/dinov2-small}
preprocessing: {size: [336, 252], focus: true, zooms: 6, coarse: 0.5}
max_pairs: 0
learning_rate: 1.0e-3

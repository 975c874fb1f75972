# The RelatiViT paper's recipe for SpatialSense+ (its Table 8 and appendix A.2).
# The paper names its augmentations but not their strengths; those here are ours.
augmentation: {crop: 0.8, colour: 0.2}
epochs: 100
patience: 20
select: accuracy
batch_size: 64
max_pairs: 1  # a batch is 64 pairs, also when the data are whole scenes
learning_rate: 1.0e-5
warmup_epochs: 5
weight_decay: 1.0e-3
layer_decay: 0.75
calibrate: false
# The iBOT ViT-B/16 checkpoint, from github.com/bytedance/ibot.
backbone: {name: vit_base_patch16_224, source: $IBOT}

architecture: vip_cnn
backbone: {name: resnet101, source: timm}

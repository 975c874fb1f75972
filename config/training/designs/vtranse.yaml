architecture: vtranse
backbone: {name: resnet101, source: timm}
glove: $GLOVE

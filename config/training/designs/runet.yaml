architecture: runet
backbone: {name: resnet101, source: timm}
glove: $GLOVE

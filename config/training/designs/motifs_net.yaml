architecture: motifs_net
backbone: {name: resnet101, source: timm}
glove: $GLOVE

extends: ../designs/motifs_net.yaml
backbone: {name: resnet18.a1_in1k, source: timm}
glove: random

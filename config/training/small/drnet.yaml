extends: ../designs/drnet.yaml
backbone: {name: resnet18.a1_in1k, source: timm}
glove: random

extends: ../designs/cnn_transformer.yaml
backbone: {name: resnet18.a1_in1k, source: timm}

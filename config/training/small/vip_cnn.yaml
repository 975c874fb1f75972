extends: ../designs/vip_cnn.yaml
backbone: {name: resnet18.a1_in1k, source: timm}

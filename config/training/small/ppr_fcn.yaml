extends: ../designs/ppr_fcn.yaml
backbone: {name: resnet18.a1_in1k, source: timm}

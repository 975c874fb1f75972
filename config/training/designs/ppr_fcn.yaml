architecture: ppr_fcn
backbone: {name: resnet101, source: timm}

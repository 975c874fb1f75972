architecture: cascade
options: {query: roi, context: self}
backbone: {name: resnet101, source: timm}

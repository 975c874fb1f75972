# The second head. With another seed and more weight on held things, it makes other mistakes than the first.
extends: first_head.yaml
lifted_weight: 20
seed: 2

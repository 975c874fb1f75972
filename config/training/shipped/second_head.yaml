# The second head. It weighs held things far more, and so says less often that one rests on something.
extends: first_head.yaml
lifted_weight: 20
epochs: 8
seed: 2

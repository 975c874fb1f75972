# The default model: both heads, joined and calibrated together.
extends: first_head.yaml
options: {heads: 2}
warm_start: [$WORK/runs/first_head_hard, $WORK/runs/second_head]
epochs: 0

# The same for Rel3D.
extends: spatialsense.yaml
epochs: 200
weight_decay: 1.0e-4
balance_predicates: true

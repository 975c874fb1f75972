extends: bbox_only.yaml
glove: $GLOVE

extends: ../designs/bbox_language.yaml
glove: random

"""OWL-ViT (Minderer et al., 2022), which finds things that are named in plain words."""

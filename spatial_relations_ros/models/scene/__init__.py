"""Scene RelatiViT, and the model that sees only boxes."""

"""RelatiViT as it was published, and the loader of its checkpoints."""

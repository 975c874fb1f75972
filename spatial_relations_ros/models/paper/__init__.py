"""RelatiViT and the other designs of its paper, which judge one pair at a time."""

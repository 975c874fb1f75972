"""The methods that the RelatiViT paper compares itself with. No robot needs them."""

"""Rendered scenes whose labels follow from geometry and contact."""

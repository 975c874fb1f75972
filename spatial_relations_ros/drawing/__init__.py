"""Overlays, contact sheets and attention maps."""

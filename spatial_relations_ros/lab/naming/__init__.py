"""Fitting the networks that turn two opinions of a box into one probability."""

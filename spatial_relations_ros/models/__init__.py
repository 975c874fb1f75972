"""Architectures, weights and the Predictor. Only the modules that need torch import it."""

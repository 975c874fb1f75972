"""Comparing relations with labels."""

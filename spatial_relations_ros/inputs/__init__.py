"""Pixels and boxes from files and messages, and pairing them by stamp."""

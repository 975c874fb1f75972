"""Pixels and boxes from files and messages, pairing by stamp, and tracking."""

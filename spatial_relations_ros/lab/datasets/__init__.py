"""Labelled data sets, each read from its own file layout."""

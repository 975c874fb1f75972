"""Whether goals were met in recordings, when, and what went wrong."""

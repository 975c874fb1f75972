"""Models that look at a whole frame and propose boxes."""

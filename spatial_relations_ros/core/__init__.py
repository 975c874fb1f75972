"""Types, errors, settings, files, records and geometry. Everything else builds on these."""

"""A page on which a person checks and corrects labels."""

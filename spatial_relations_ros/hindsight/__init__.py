"""What only all the pictures together tell: of a still scene its state, and of a recording its verdicts."""

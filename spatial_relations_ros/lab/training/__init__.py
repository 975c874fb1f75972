"""Training, calibration and adaptation."""

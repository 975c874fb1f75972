"""Training, data sets, simulation and measuring. No robot runs these."""

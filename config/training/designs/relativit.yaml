architecture: relativit

"""Which label each proposed box has, if any, as a calibrated probability."""

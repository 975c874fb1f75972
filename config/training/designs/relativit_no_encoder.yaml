# Table 5, fourth row.
architecture: relativit
options: {feature_extraction: false}

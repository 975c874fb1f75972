# Table 5, second row.
architecture: relativit
options: {pair_interaction: false}

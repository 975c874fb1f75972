# Table 5, third row.
architecture: relativit
options: {pair_interaction: false, context_aggregation: false}

# Table 10, second row.
architecture: cascade
options: {query: roi, context: self}

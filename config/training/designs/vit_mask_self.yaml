# Table 10, third row.
architecture: cascade
options: {query: mask, context: self}

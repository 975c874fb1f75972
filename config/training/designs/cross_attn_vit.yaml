architecture: cascade
options: {query: mask, context: cross}

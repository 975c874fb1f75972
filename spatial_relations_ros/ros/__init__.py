"""Our messages, and the nodes that translate between them and the chain."""

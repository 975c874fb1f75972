"""Clients that drive the running nodes, for the benchmark, the examples and the tests."""

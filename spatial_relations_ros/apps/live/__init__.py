"""A running chain, as a page for people and as tools for an agent."""

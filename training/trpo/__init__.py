"""TRPO, for the embedding policy."""

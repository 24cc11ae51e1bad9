"""Varied users' wishes: bounds, alternatives, exclusions, preferences, references and lists."""

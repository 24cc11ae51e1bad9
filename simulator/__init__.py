"""Simulated users, a noisy recogniser, the judge, and evaluation with them."""

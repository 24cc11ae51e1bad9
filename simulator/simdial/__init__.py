"""The text simulator, after SimDial: its user, noise, baselines and corpus generator."""

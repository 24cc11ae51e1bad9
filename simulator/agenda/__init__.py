"""The agenda simulator, after PyDial's benchmark: goals, users, noise and the judge."""

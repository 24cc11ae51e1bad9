"""Learning policies against the simulator. Needs the `train` extra."""

"""The typed Python clients, which the simulator also uses."""

"""Features, networks, checkpoints and the runtime that serves them."""

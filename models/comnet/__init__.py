"""ComNet, and the MLP hierarchy that is its baseline."""

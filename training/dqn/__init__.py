"""Hierarchical DQN, for ComNet and the MLP hierarchy."""

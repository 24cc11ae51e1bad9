"""Hierarchical DQN, for ComNet and the MLP hierarchy.

`experience` plays dialogues and cuts them into each level's steps, `replay` stores the steps, and
`learner` descends on them. `hierarchy` is the loop around these.
"""

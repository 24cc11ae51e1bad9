"""Hierarchical DQN, for ComNet and the MLP hierarchy.

From a dialogue to a gradient: `mixture` gives the tasks, `experience` plays them and cuts each
level's steps out, `replay` keeps those, and `learner` descends on them. `hierarchy` is the loop.
`secrets` is what a critic sees beside the policy's features.
"""

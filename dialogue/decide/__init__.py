"""The second stage of a turn: which subtask, and which of its allowed actions."""

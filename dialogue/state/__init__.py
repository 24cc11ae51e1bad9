"""Acts, beliefs, what a dialogue remembers, and the record of a turn. All plain data."""

"""The last stage of a turn: the chosen move becomes an act, words and a reply."""

"""A dialogue manager: post what the user seems to want, and get the next act."""

"""The word matcher: plain English to an n-best list, for trying any domain out."""

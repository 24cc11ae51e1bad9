"""The neural tracker, which reads the words of text domains."""

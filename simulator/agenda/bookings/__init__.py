"""Users who get things done, the backend that they book with, and their judge."""

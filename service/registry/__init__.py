"""The domains and policies in service, kept in step with the disk."""

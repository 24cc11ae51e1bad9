"""Applying each request to its stored session, exactly once."""

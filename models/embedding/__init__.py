"""The multi-domain policy with action embeddings."""

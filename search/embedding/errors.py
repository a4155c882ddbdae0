class EmbeddingUnavailable(Exception):
    """A model cannot be loaded or reached. The message says why, and quotes no customer."""

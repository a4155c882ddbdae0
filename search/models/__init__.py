from search.models.entry import Entry, Source

__all__ = ["Entry", "Source"]

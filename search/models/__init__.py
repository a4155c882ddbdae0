from search.models.collection import Collection
from search.models.entry import Entry, Source
from search.models.outbox import OutboxRow

__all__ = ["Collection", "Entry", "OutboxRow", "Source"]

"""Taking vectors out of Milvus for good. Each of these raises `VectorsUnavailable`."""

from dataclasses import dataclass
from uuid import UUID

from search import milvus
from search.milvus.rows import owner_key, partition
from search.vectors import compaction, outbox, partitions, rebuild, sync, writer


@dataclass(frozen=True)
class VectorErasure:
    removed: int
    # What Milvus still returned for the person afterwards, over all of the tenant's collections.
    remaining: int
    # On a server, which keeps the vectors in its files until then. Lite's files are rewritten.
    compaction: compaction.Outcome | None

    @property
    def files_rewritten(self) -> bool:
        return self.compaction is None


def erase_vectors(end_user_id: UUID) -> VectorErasure:
    """Remove the vectors of a customer whose entries have been deleted. Safe to repeat."""
    owner = owner_key(end_user_id)
    with sync.writer_lock():
        _drop_unusable()
        found = rebuild.collections()
        held = [milvus.count(collection, owner) for collection in found]
        for collection in found:
            if collection.on_lite:
                partitions.rewrite(collection, partition(collection, owner))
            else:
                milvus.delete_owner(collection, owner)
        remaining = sum(milvus.count(collection, owner) for collection in found)
        outcome = None if milvus.is_lite() else compaction.owe()
        return VectorErasure(max(held, default=0), remaining, outcome)


def purge_deleted() -> None:
    """Take whatever the tenant has deleted out of Lite's files, or ask a server to."""
    with sync.writer_lock():
        _drop_unusable()
        outbox.hasten_deletions()
    _catch_up()
    while _purge_a_partition():
        pass
    with sync.writer_lock():
        # Rows of an erasure that is still under way, say. Nobody has noted their partitions.
        if (found := rebuild.collections()) and found[-1].on_lite and rebuild.has_strays(found[-1]):
            rebuild.renew(found[-1])
    _catch_up()
    with sync.writer_lock():
        rebuild.drop_unused()
        if compaction.owe(at_once=True) == "refused":
            raise milvus.VectorsUnavailable("The server refused to compact them.")


def _catch_up() -> None:
    for _ in writer.catch_up():
        pass


def _purge_a_partition() -> bool:
    """False if none was left. The lock is taken for each, so that the tenant's writes go on."""
    with sync.writer_lock():
        for collection in rebuild.collections():
            if collection.unpurged:
                partitions.rewrite(collection, collection.unpurged[0])
                return True
    return False


def _drop_unusable() -> None:
    """What cannot be read cannot be shown to be free of someone's vectors."""
    for collection in rebuild.collections():
        if not milvus.is_sound(collection):
            rebuild.replace(collection)
    rebuild.drop_unused()

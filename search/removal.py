"""Taking vectors out of Milvus for good. Each of these raises `VectorsUnavailable`."""

from dataclasses import dataclass
from uuid import UUID

from search import milvus, rebuild, sync, writer
from search.models import Collection, Entry
from search.rows import owner_key, partition, spare
from tenants.models import EndUser


@dataclass(frozen=True)
class VectorErasure:
    removed: int
    # What Milvus still returned for the person afterwards, over all of the tenant's collections.
    remaining: int
    # True if the vectors have left Milvus's files. A server was asked to compact its own instead.
    files_rewritten: bool


def erase_vectors(end_user_id: UUID) -> VectorErasure:
    """Remove the vectors of a customer whose entries have been deleted. Safe to repeat."""
    owner = owner_key(end_user_id)
    with sync.writer_lock():
        _drop_unusable()
        found = rebuild.collections()
        held = [milvus.count(collection, owner) for collection in found]
        for collection in found:
            if collection.on_lite:
                _rebuild_partition(collection, partition(collection, owner))
            else:
                milvus.delete_owner(collection, owner)
        remaining = sum(milvus.count(collection, owner) for collection in found)
        _request_compaction()
        return VectorErasure(max(held, default=0), remaining, milvus.is_lite())


def purge_deleted() -> None:
    """Take whatever the tenant has deleted out of Lite's files, or ask a server to."""
    with sync.writer_lock():
        _drop_unusable()
        if (found := rebuild.collections()) and found[-1].on_lite:
            rebuild.renew(found[-1])
    for _ in writer.catch_up():
        pass
    with sync.writer_lock():
        rebuild.drop_unused()
        _request_compaction()


def _drop_unusable() -> None:
    """What cannot be read cannot be shown to be free of someone's vectors."""
    for collection in rebuild.collections():
        if not milvus.is_sound(collection):
            rebuild.replace(collection)
    rebuild.drop_unused()


def _rebuild_partition(collection: Collection, home: str) -> None:
    """Lite removes files only with their partition. So those who stay move out, and back in.

    Searches name the spare too, and find each row throughout, or after a crash at any point.
    """
    neighbours = [
        end_user_id
        for end_user_id in EndUser.objects.values_list("id", flat=True)
        if partition(collection, owner_key(end_user_id)) == home
    ]
    staying = list(Entry.objects.filter(end_user__in=neighbours).values_list("id", flat=True))
    for vacated in (home, spare(home)):
        for start in range(0, len(staying), rebuild.PAGE):
            rows = milvus.fetch(collection, staying[start : start + rebuild.PAGE], vectors=True)
            milvus.put(collection, rows.values(), to_spare=vacated == home)
            milvus.flush(collection)
        milvus.drop_partition(collection, vacated)


def _request_compaction() -> None:
    for collection in rebuild.collections():
        if not collection.on_lite:
            milvus.request_compaction(collection)

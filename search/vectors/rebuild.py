"""Fill a new collection beside the live one, switch, and drop the old.

While it fills, the outbox is written to both, so there is nothing to catch up with. The same walk
over the entries checks the live collection. Whoever changes a collection holds the writer's
lock. For `erase_vectors` and `purge_deleted`, see `search.vectors.removal`.
"""

import logging
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from search import milvus
from search.embedding import EmbeddingUnavailable, embedder
from search.models import Collection, Entry, OutboxRow
from search.models.collection import name_prefix
from search.vectors import outbox, partitions, sync
from tenants.holds import HELD
from tenants.scope import current_tenant

logger = logging.getLogger(__name__)

PAGE = 128
# A partition is made when it is first written to, so a small tenant has few.
FIRST_PARTITIONS = 64
ROWS_A_PARTITION = 1000
GROWTH = 4
# Lite copies its table of deleted ids for every search.
MAX_DELETED = 20_000
ROWS_A_SURVEY = 1000
PAST_ALL_OWNERS = UUID(int=2**128 - 1)


def collections() -> list[Collection]:
    """The live one, then the one being filled. Either may be missing."""
    return list(Collection.objects.order_by("-live"))


def wanted_model(newest: Collection) -> str:
    setting = settings.EMBEDDING_MODEL
    return newest.model if setting == newest.pinned_against else setting


def is_suspect(collection: Collection) -> bool:
    """Whether it may have lost rows. Lite does not fsync them, so any restart casts doubt."""
    if collection.checked_at is None:
        return True
    started_at = milvus.started_at()
    return started_at is not None and collection.checked_at < started_at <= timezone.now()


def is_due_a_check(collection: Collection) -> bool:
    long_ago = timezone.now() - settings.MILVUS_CHECK_INTERVAL
    overdue = collection.checked_at is not None and collection.checked_at < long_ago
    return is_suspect(collection) or (overdue and not collection.walk_left)


def ask_for_check() -> None:
    Collection.objects.exclude(checked_at=None).update(checked_at=None)


def begin(model: str, *, pinned_against: str = "") -> Collection:
    """Start a new collection, in place of any that was being filled."""
    try:
        identity, dimension = embedder(model).identity, embedder(model).dimension
    except EmbeddingUnavailable as error:
        raise milvus.VectorsUnavailable(str(error)) from error
    collection = Collection(
        model=model,
        identity=identity,
        pinned_against=pinned_against,
        partitions=_partitions_for(_owned_entries()) if milvus.is_lite() else 0,
        checked_at=timezone.now(),
    )
    # Milvus comes first, so that a row always names a collection that was made whole.
    milvus.create(collection, dimension)
    with transaction.atomic():
        Collection.objects.filter(live=False).delete()
        unowed = Entry.objects.filter(~Exists(OutboxRow.objects.filter(entry_id=OuterRef("id"))))
        # A tenant's first collection has nothing to wait for: the outbox fills it.
        collection.live = not Collection.objects.exists() and not unowed.exists()
        collection.walk_left = 0 if collection.live else max(Entry.objects.count(), 1)
        collection.save(force_insert=True)
    drop_unused()
    return collection


def renew(collection: Collection) -> None:
    begin(collection.model, pinned_against=collection.pinned_against)


def reindex(model: str | None = None) -> None:
    """Begin to rebuild the tenant's index, unless that is under way with this model already."""
    with sync.writer_lock():
        if not (found := collections()):
            return
        model = model or wanted_model(found[-1])
        if not found[-1].live and found[-1].model == model:
            return
        # A server that is still running with the earlier setting must not change it back.
        earlier = [settings.EMBEDDING_MODEL, found[0].model]
        begin(model, pinned_against=next((each for each in earlier if each != model), ""))


def replace(lost: Collection) -> None:
    """Give up a collection that is of no more use. Searches are degraded if it was the live one."""
    logger.warning("The collection %s cannot be used, and is being rebuilt.", lost.name)
    if not lost.live or not Collection.objects.filter(live=False).exists():
        begin(wanted_model(lost), pinned_against=lost.pinned_against)
    Collection.objects.filter(id=lost.id).delete()
    drop_unused()


def is_worn(collection: Collection) -> bool:
    """Whether a collection on Lite has outgrown its partitions, or is slowed by tombstones.

    If it only has rows to sort, it is sent to the last step of a check, which does that.
    """
    if abs(collection.written - collection.surveyed) >= ROWS_A_SURVEY and not collection.walk_left:
        if partitions.crowded(collection):
            collection.change(walk_owner=PAST_ALL_OWNERS, walk_left=1)
        collection.change(surveyed=collection.written)
    if collection.written > collection.partitions * ROWS_A_PARTITION:
        # That also counted documents, and rows that were replaced.
        collection.change(written=_owned_entries())
    outgrown = collection.on_lite and _partitions_for(collection.written) > collection.partitions
    return outgrown or collection.deleted > MAX_DELETED


def start_check(collection: Collection) -> None:
    started_at = timezone.now()
    if not milvus.is_sound(collection):
        replace(collection)
    elif collection.live:
        left = max(Entry.objects.count(), 1)
        collection.change(checked_at=started_at, walk_owner=None, walk_entry=0, walk_left=left)
    else:
        # Filling goes on from where it was. It is checked in full once it is live.
        collection.change(checked_at=started_at)


def fill_page(collection: Collection, live: Collection | None) -> None:
    page = _next_page(collection)
    outbox.owe_once(sync.write(collection, [entry.id for entry in page], donor=live))
    if page:
        _pass(collection, page)
        return
    sync.flush(collection)
    with transaction.atomic():
        Collection.objects.filter(live=True).delete()
        # Milvus may have restarted since the walk began, so the result is checked.
        collection.change(live=True, walk_owner=None, walk_left=0, checked_at=None)
    drop_unused()


def check_page(collection: Collection) -> None:
    if page := _next_page(collection):
        outbox.owe_once(sync.differing(collection, [entry.id for entry in page]))
        _pass(collection, page)
        return
    if outbox.due().exists():
        return  # Counting strays is cheap only once little is owed.
    if collection.on_lite and (
        homes := partitions.disordered(collection) or partitions.crowded(collection)
    ):
        partitions.rewrite(collection, homes[0])
        return
    if has_strays(collection):
        renew(collection)
    collection.change(walk_owner=None, walk_left=0)
    drop_unused()


def has_strays(collection: Collection) -> bool:
    """Whether it has rows that are no entry's, and await no deletion.

    Listing them would stall Lite for seconds, and a rebuild takes them out of its files too.
    """
    owed = OutboxRow.objects.values_list("entry_id", flat=True)
    held = Entry.objects.filter(HELD).values_list("id", flat=True)
    # These may or may not have rows, so Milvus is asked which do. Every other entry has one.
    present = milvus.fetch(collection, list({*owed, *held}))
    settled = Entry.objects.exclude(id__in=owed).exclude(id__in=held)
    centres = sum(cells["number"] for cells in collection.cells.values())
    return milvus.count(collection) > settled.count() + len(present) + centres


def drop_unused() -> None:
    """Drop the tenant's collections that no row names: replaced, or left by a crash or restore."""
    in_use = {collection.name for collection in collections()}
    milvus.drop_others(name_prefix(current_tenant().id), keep=in_use)


def drop_collections() -> None:
    """Drop everything that Milvus holds for the tenant."""
    with sync.writer_lock():
        Collection.objects.all().delete()
        drop_unused()


def _next_page(collection: Collection) -> list[Entry]:
    """The tenant's own entries, then each customer's, so that a page touches few partitions."""
    entries = Entry.objects.only("end_user_id").order_by("end_user_id", "id")
    owner = collection.walk_owner
    page = list(entries.filter(end_user_id=owner, id__gt=collection.walk_entry)[:PAGE])
    later = Q(end_user_id__gt=owner) if owner else Q(end_user_id__isnull=False)
    return page + list(entries.filter(later)[: PAGE - len(page)])


def _pass(collection: Collection, page: list[Entry]) -> None:
    left = max(collection.walk_left - len(page), 1)
    collection.change(walk_owner=page[-1].end_user_id, walk_entry=page[-1].id, walk_left=left)


def _owned_entries() -> int:
    return Entry.objects.exclude(end_user=None).count()


def _partitions_for(rows: int) -> int:
    count = FIRST_PARTITIONS
    while rows > count * ROWS_A_PARTITION:
        count *= GROWTH
    return count

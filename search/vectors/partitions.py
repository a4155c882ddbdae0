"""Rewriting a partition of Milvus Lite. The caller holds the writer's lock.

That takes deleted vectors out of its files, and sorts each large corpus (one source of one owner)
into cells. Rows written later wait in the partition itself, which every search reads whole.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from django.db.models import Count, Max, QuerySet

from search import milvus
from search.milvus.rows import NEVER, Cells, Row, cells_of, owner_key, partition, spare
from search.models import Collection, Entry, Source
from search.vectors import clustering, outbox
from tenants.models import EndUser

# A smaller corpus is as quick to search whole.
LARGE = 10_000
# A large one is sorted again when this share of it is new.
UNSORTED = 1 / 8
ROWS_A_FLUSH = 1024
# For the searches that read the collection's row before its cells changed.
GRACE_SECONDS = 1.0


def crowded(collection: Collection) -> list[str]:
    """The partitions in which enough rows wait to be sorted."""
    corpora = Entry.objects.values_list("end_user_id", "source").annotate(size=Count("*"))
    homes = []
    for owner, source, size in corpora.filter(size__gte=LARGE):
        home = partition(collection, owner_key(owner), source)
        cells = cells_of(collection, home)
        last_sorted = cells.last_entry if cells else 0
        new = Entry.objects.filter(end_user=owner, source=source, id__gt=last_sorted)
        if new.count() >= size * UNSORTED:
            homes.append(home)
    return homes


def disordered(collection: Collection) -> list[str]:
    """The partitions whose cells are not those that Postgres knows, after a crash or a restore."""
    stored = milvus.cell_partitions(collection)

    def is_in_order(home: str) -> bool:
        cells = cells_of(collection, home)
        return (
            cells is not None
            and stored[home] == cells.partitions
            and len(milvus.fetch(collection, cells.centre_ids)) == cells.number
        )

    return [home for home in {*stored, *collection.cells} if not is_in_order(home)]


def rewrite(collection: Collection, home: str) -> None:
    """Lite removes files only with their partition. So those who stay move out, and back in.

    Searches name the spare too, and find each row throughout, or after a crash at any point.
    """
    entries = _entries_in(collection, home)
    written = entries.exclude(id__in=outbox.due().values("entry_id"))
    last_entry = written.aggregate(last=Max("id", default=0))["last"]
    corpora = defaultdict(list)
    for id, *corpus in entries.values_list("id", "end_user_id", "source"):
        corpora[tuple(corpus)].append(id)
    large = [ids for ids in corpora.values() if len(ids) >= LARGE]
    others = [id for ids in corpora.values() if len(ids) < LARGE for id in ids]

    old = milvus.cell_partitions(collection)[home]
    cells = {name: each for name, each in collection.cells.items() if name != home}
    if large:
        cells[home] = _sort(collection, home, large)._asdict()
    _write(collection, _read(collection, others), spare(home))
    if cells != collection.cells:
        collection.change(cells=cells)
        time.sleep(GRACE_SECONDS)

    for name in [*old, home]:  # The home last, since it holds the cells' tombstones.
        milvus.drop_partition(collection, name)
    _write(collection, _read(collection, others), home)
    milvus.drop_partition(collection, spare(home))
    if large:
        cells[home]["last_entry"] = last_entry
    collection.change(cells=cells, unpurged=[each for each in collection.unpurged if each != home])


def _sort(collection: Collection, home: str, corpora: list[list[int]]) -> Cells:
    """Copy the rows into new cells."""
    # At random, so that no crash or restore can lead to a name being used twice.
    cells = Cells(home, first_id=-1 - secrets.randbits(60))
    milvus.flush(collection)  # Or an unflushed row would be moved, and not copied.
    centres: list[Row] = []
    for ids in corpora:
        rows = list(_read(collection, ids))
        for members in clustering.clusters([row.vector for row in rows]):
            group = [rows[number] for number in members]
            mean = np.array([row.vector for row in group]).mean(axis=0)
            id = cells.first_id - len(centres)
            centres.append(replace(group[0], id=id, expires_at=NEVER, digest=0, vector=mean))
            _write(collection, group, cells.partition_around(id))
    milvus.create_partition(collection, cells.centres_partition)
    _write(collection, centres, cells.centres_partition)
    return cells._replace(number=len(centres))


def _read(collection: Collection, ids: Sequence[int]) -> Iterator[Row]:
    for start in range(0, len(ids), ROWS_A_FLUSH):
        page = milvus.fetch(collection, ids[start : start + ROWS_A_FLUSH], vectors=True)
        for row in page.values():  # As a list of floats, a vector takes eight times the memory.
            yield replace(row, vector=np.array(row.vector, np.float32))


def _write(collection: Collection, rows: Iterable[Row], target: str) -> None:
    rows = iter(rows)
    while page := list(islice(rows, ROWS_A_FLUSH)):
        milvus.put(collection, page, into=target)
        milvus.flush(collection)


def _entries_in(collection: Collection, home: str) -> QuerySet[Entry]:
    if home in Source.values:
        return Entry.objects.filter(end_user=None, source=home)
    owners = EndUser.objects.values_list("id", flat=True)
    return Entry.objects.filter(
        end_user__in=[id for id in owners if partition(collection, owner_key(id)) == home]
    )

"""Importing memories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from compliance.models import Import
from compliance.traces import Kind, import_times, trace_rows
from imports.records import Findings, Row, batches
from memory.actions import remember_all, replacing
from memory.drafts import Draft, fingerprint
from memory.models import Memory, Speaker
from memory.writing import drafts_of
from tenants.audit import Actor
from tenants.masking import mask
from tenants.models import EndUser
from tenants.people import is_replay

CHANGED_BY_A_REPEAT = (
    *("times_said", "importance", "type", "speaker", "pinned"),
    *("valid_from", "last_said_at", "expires_at", "expiry_from_policy"),
)


def find_new(rows: Sequence[Row], findings: Findings) -> list[Row]:
    """The rows that are not stored yet, oldest first.

    A row that was imported before is not a repeat by the customer. It must not strengthen its
    memory, nor revive one that has since expired, or been corrected or deleted.
    """
    keys = [(row.user_id, _fingerprint(row)) for row in rows]
    versions: dict[tuple[str | None, UUID], list[Any]] = defaultdict(list)
    stored = Memory.objects.filter(fingerprint__in={key[1] for key in keys})
    for user_id, words, *version in stored.filter(speaker=Speaker.RECORD).values_list(
        "end_user__external_id", "fingerprint", "subject", "valid_from", "last_said_at"
    ):
        versions[user_id, words].append(version)

    imported = import_times(Kind.MEMORY, {key[1] for key in keys})
    present = set(stored.values_list("end_user__external_id", "fingerprint"))
    new_rows, seen = [], set()
    for row, key in zip(rows, keys, strict=True):
        said_at, replaces, subject = row.said_at, row.fields["replace"], _subject(row)
        # "Yes" under one subject is not "Yes" under another.
        known = any(
            (said_at is None or first <= said_at <= last)
            and (not (subject and its_subject) or fingerprint(subject) == fingerprint(its_subject))
            for its_subject, first, last in versions[key]
        )
        statement = key, fingerprint(subject), said_at
        if replaces and not subject:
            message = _("Give the subject whose memories this replaces.")
            findings.fault(row.line, message, "subject")
        elif key not in present and is_replay(said_at, imported.get(key)):
            findings.deleted.add(row.line)
        elif not known and (replaces or statement not in seen):
            seen.add(statement)
            new_rows.append(row)
    now = timezone.now()
    return sorted(new_rows, key=lambda row: row.said_at or now)


@contextmanager
def drafting(rows: list[Row]) -> Iterator[list[Row]]:
    """Judging their types takes as long as storing them, so another thread does it meanwhile."""
    pool = ThreadPoolExecutor(1)

    def drafted(batch: Sequence[Row]) -> Iterator[Row]:
        drafts = pool.submit(drafts_of, list(map(_written, batch)))
        for place, row in enumerate(batch):
            yield row._replace(draft=partial(lambda at: drafts.result()[at], place))

    try:
        yield [row for batch in batches(rows) for row in drafted(batch)]
    finally:
        pool.shutdown(cancel_futures=True)


def store(end_user: EndUser | None, rows: Sequence[Row], record: Import) -> Iterator[list[UUID]]:
    words = {_fingerprint(row) for row in rows}
    trace_rows(Kind.MEMORY, end_user, words)
    for memory in Memory.objects.filter(end_user=end_user, fingerprint__in=words):
        # A repeat only ever fills an empty subject, and the record must hold no text.
        record.keep_values(memory, [*CHANGED_BY_A_REPEAT, *([] if memory.subject else ["subject"])])
    for replaces, run in groupby(rows, lambda row: row.fields["replace"]):
        for batch in batches(list(run)):
            for part in _independent(end_user, batch) if replaces else [batch]:
                drafts = list(map(_draft, part))
                drafts = replacing(end_user, drafts) if replaces else drafts
                said = remember_all(end_user, drafts, actor=Actor(record.actor))
                yield [memory.id for memory, _is_new in said]


def _independent(end_user: EndUser | None, rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Runs of rows that can replace in one step, since none touches the memory of another."""
    words = [_fingerprint(row) for row in rows]
    stored = Memory.objects.filter(end_user=end_user, fingerprint__in=words)
    known = set(stored.values_list("fingerprint", flat=True))
    run: dict[UUID, Row] = {}
    for row, said in zip(rows, words, strict=True):
        subject = fingerprint(_subject(row))
        if run and (subject in run or said in known):
            yield list(run.values())
            run = {}
        run[subject] = row
        known.add(said)
    yield list(run.values())


def _draft(row: Row) -> Draft:
    assert row.draft
    return row.draft()


def _written(row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.fields.items() if name != "replace"}


def _subject(row: Row) -> str:
    subject = row.fields.get("subject", "")
    return subject and mask(subject, shared=not row.user_id)


def _fingerprint(row: Row) -> UUID:
    return fingerprint(mask(row.fields["content"], after=_subject(row), shared=not row.user_id))

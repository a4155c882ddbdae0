"""What a file becomes on its way in: a table of records, and then rows.

A fault of a row goes into `Findings`, and one of the whole file is a `ValidationError`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from django.utils.translation import pgettext

from imports.limits import check_columns
from memory.drafts import Draft
from tenants.text import storable

MAX_QUOTED = 80
BATCH = 500
SAMPLES = 30
EMPTY: tuple[Any, ...] = (None, "", [], {})

Item = TypeVar("Item")
Key = TypeVar("Key")
Headings = dict[str, list[str]]  # For each field, the file's columns that give it.


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself. An error that one would settle names it in its code."""

    encoding: str = "utf-8"
    date_order: str = ""  # "dmy", "mdy" or "ymd".
    sheet: str = ""
    skip_unknown: bool = False
    columns: Headings = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)  # For rows that lack the field.
    roles: Mapping[str, str] = field(default_factory=dict)  # By the file's values.


class Record(NamedTuple):
    """What a line gives for each column, as it was written."""

    line: int
    values: dict[str, Any]
    chat: str = ""  # A hash of the list of messages that it stood in, if any.


class Row(NamedTuple):
    """A record that the API would accept."""

    line: int
    user_id: str | None  # None for the whole tenant.
    fields: dict[str, Any]
    follows: int | None = None  # The position of the stored message that a message goes behind.
    given_id: str | None = None  # The file's, once `user_id` is a linked customer's main id.
    draft: Callable[[], Draft] | None = None  # Waits for what `Kind.drafting` makes of it.

    @property
    def said_at(self) -> datetime | None:
        return self.fields.get("said_at") or self.fields.get("created_at")

    def shown(self) -> dict[str, str]:
        """How it was understood, for a preview."""
        fields = {"user_id": self.user_id} if self.user_id else {"scope": "tenant"}
        return {name: quoted(v) for name, v in (fields | self.fields).items() if v is not False}


class Fault(NamedTuple):
    line: int
    column: str
    value: str
    message: str
    option: str = ""  # What in `Options` would settle it.


@dataclass
class Findings:
    """What is wrong with a file's rows, and what else its owner should know."""

    unit: str  # What its records are numbered by: "row", "line" or "item".
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)  # The lines with nothing to import.
    deleted: set[int] = field(default_factory=set)  # Those that were imported, and then deleted.
    headings: Headings = field(default_factory=dict)

    @property
    def unit_name(self) -> str:
        return {
            "row": pgettext("of a file", "Row"),
            "line": pgettext("of a file", "Line"),
            "item": pgettext("of a file", "Item"),
        }[self.unit]

    def fault(
        self, line: int, message: str, name: str = "", value: Any = "", option: str = ""
    ) -> None:
        """A field is called by the file's own heading for it."""
        column = ", ".join(self.headings.get(name, [name]))
        self.faults.append(Fault(line, column, quoted(value), message, option))

    def places(self, lines: Iterable[int]) -> str:
        return f"{self.unit_name} {', '.join(map(str, sorted({*lines})[:10]))}"

    def copy(self) -> "Findings":
        return deepcopy(self)


@dataclass
class Table:
    """A file under its own headings."""

    records: list[Record]
    findings: Findings
    # The field that its format gives a heading, or "" for none.
    meanings: dict[str, str] = field(default_factory=dict)
    is_export: bool = False  # Whether it is another product's, and so has keys to spare.

    @cached_property
    def samples(self) -> dict[str, list[Any]]:
        """Every heading, with the first values under it."""
        samples: dict[str, list[Any]] = {}
        for record in self.records:
            for heading, value in record.values.items():
                values = samples.setdefault(heading, [])
                if len(values) < SAMPLES and value not in EMPTY:
                    values.append(value)
            check_columns(len(samples))
        return samples


def headings_of(pairs: Iterable[str]) -> Headings:
    """From pairs such as `content=Remarks`. With no heading, the field is to have no column."""
    headings: Headings = {}
    for name, _equals, heading in (pair.partition("=") for pair in pairs):
        headings.setdefault(name, []).extend(filter(None, [heading]))
    return headings


def quoted(value: Any) -> str:
    """Enough of a value to find it by, on one line and with nothing that a terminal would obey."""
    text = storable(str(value)[: MAX_QUOTED + 1])
    shown = "".join(each if each.isprintable() else " " for each in text[:MAX_QUOTED])
    return f"{shown}…" if len(text) > MAX_QUOTED else shown


def listed(names: Iterable[Any]) -> str:
    return ", ".join(f"“{quoted(name)}”" for name in islice(names, 30))


def batches(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Large enough to be written in bulk, and small enough for progress to be seen."""
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))


def grouped(rows: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups

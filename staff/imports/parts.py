"""What an import is made of, and its limits. A fault of the whole file is a `ValidationError`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tenants.text import storable

# The customers of a file stay locked until all of it is stored, and their chats wait meanwhile.
MAX_ROWS = 20_000
MAX_TITLE_ROWS = 20
MAX_LINES = 2**20  # Empty ones too. No sheet has more.
MAX_QUOTED = 80
BATCH = 500
UNCALCULATED = "\0"  # Stands for a formula that has no saved result. No cell can hold it.

Item = TypeVar("Item")


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself."""

    encoding: str = "utf-8"
    date_order: str = ""  # "dmy" or "mdy".
    sheet: str = ""
    skip_unknown: bool = False


class Cells(NamedTuple):
    """A row of a table."""

    line: int
    values: list[Any]


class Record(NamedTuple):
    """What a line gives for each column, as it was written."""

    line: int
    values: dict[str, Any]


class Row(NamedTuple):
    """A record that the API would accept."""

    line: int
    user_id: str | None  # None for the whole tenant.
    fields: dict[str, Any]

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


@dataclass
class Findings:
    """What is wrong with a file's rows, and what else its owner should know."""

    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fault(self, line: int, message: str, column: str = "", value: Any = "") -> None:
        self.faults.append(Fault(line, column, quoted(value), message))


def quoted(value: Any) -> str:
    """Enough of a value to find it by, on one line and with nothing that a terminal would obey."""
    text = storable(str(value))
    shown = "".join(each if each.isprintable() else " " for each in text[:MAX_QUOTED])
    return f"{shown}…" if len(text) > MAX_QUOTED else shown


def listed(names: Iterable[Any]) -> str:
    return ", ".join(f"“{quoted(name)}”" for name in islice(names, 30))


def max_bytes() -> int:
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0


def size_limit() -> str:
    return _("A file may hold %(rows)s rows and %(size)s MB. Split a larger one.") % {
        "rows": f"{MAX_ROWS:,}",
        "size": max_bytes() // 2**20,
    }


def at_most(limit: int, rows: Iterable[Item]) -> list[Item]:
    """Stops reading at the limit, however much more there is."""
    taken = list(islice(rows, limit + 1))
    if len(taken) > limit:
        raise ValidationError(size_limit())
    return taken


def batches(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Large enough to be written in bulk, and small enough for progress to be seen."""
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))


def grouped(rows: Iterable[Row], key: Callable[[Row], Item]) -> dict[Item, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups

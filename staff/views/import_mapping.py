"""The choices that the import page offers about a file: its columns' fields, and its roles."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from imports.columns import Columns
from imports.mapping import OTHERS, SKIP, match_roles
from imports.records import Options, Table, headings_of, quoted
from memory.models import MemoryType
from staff.customer_ids import customer_with, nobody_has

SHOWN_VALUES = 3
SHOWN_ROLES = 20
LONGEST_ROLE = 40
BOTH_IDS = "user_id,session_id"
ROLES: dict[str, StrOrPromise] = {
    "": "–",
    "user": _("The customer"),
    "assistant": _("The bot or an agent"),
    "system": _("System"),
    "developer": _("Developer"),
    "tool": _("Tool"),
    SKIP: _("Leave out these rows"),
}
# Words for the values of the fields that have few.
VALUES: dict[str, dict[str, StrOrPromise]] = {
    "role": {name: words for name, words in ROLES.items() if name != SKIP},
    "scope": {"": "–", "tenant": _("For all customers")},
    "type": {"": "–", **dict(MemoryType.choices)},
}
# The fields that may be given one value, and what happens if they are not.
ONE_VALUE: dict[str, StrOrPromise] = {
    "user_id": "",
    "session_id": _("One for each customer and day"),
    "role": "",
    "scope": "",
    "type": "",
    "said_at": _("Now"),
    "created_at": _("Now"),
}


class Choice(NamedTuple):
    """A select or, with no options, a text box."""

    name: str
    label: StrOrPromise
    value: str
    options: list[tuple[str, StrOrPromise]]
    hint: StrOrPromise = ""

    @property
    def is_customer_id(self) -> bool:
        return self.name == "value-user_id"

    def warning(self) -> str:
        is_unknown = self.is_customer_id and self.value and not customer_with(self.value)
        return nobody_has(self.value) if is_unknown else ""


def chosen_in(query: QueryDict, columns: Columns) -> dict[str, Any]:
    """The part of `Options` that these choices settle."""
    pairs = [
        f"{name}={heading}"
        for names, _equals, heading in (pair.partition("=") for pair in query.getlist("column"))
        for name in names.split(",")
        if name
    ]
    unchosen: dict[str, list[str]] = {name: [] for name in columns.by_name if "mapped" in query}
    roles = (pair.rpartition("=") for pair in query.getlist("role"))
    values = {name: query.get(f"value-{name}", "").strip() for name in ONE_VALUE}
    return {
        "columns": unchosen | headings_of(pairs),
        "values": {name: value for name, value in values.items() if value},
        "roles": {value: role for value, _equals, role in roles if role},
    }


def offered(table: Table, columns: Columns, options: Options) -> dict[str, list[Choice]]:
    return {
        "columns": list(_columns(table, columns, options)),
        "roles": list(_roles(table, options)),
        "values": list(_values(columns, options)),
    }


def _columns(table: Table, columns: Columns, options: Options) -> Iterator[Choice]:
    fields = {column.name: column.label for column in columns}
    if "session_id" in fields:
        fields[BOTH_IDS] = _("Both customer and session id")
    for heading, values in table.samples.items():
        names = ",".join(name for name in fields if heading in options.columns.get(name, ()))
        if values or names:
            choices = [(f"{name}={heading}", label) for name, label in fields.items()]
            examples = list(dict.fromkeys(map(quoted, values)))[:SHOWN_VALUES]
            leave_out = ("", _("Leave out"))
            value = f"{names}={heading}"
            yield Choice("column", heading, value, [leave_out, *choices], " · ".join(examples))


def _roles(table: Table, options: Options) -> Iterator[Choice]:
    roles = match_roles(table, options.columns, options)
    shown = [value for value in roles if len(value) <= LONGEST_ROLE][:SHOWN_ROLES]
    rows: list[tuple[str, StrOrPromise, str]] = [(each, each, roles[each]) for each in shown]
    if len(shown) < len(roles):
        rows.append((OTHERS, _("Any other"), options.roles.get(OTHERS, "")))
    for value, label, role in rows:
        choices = [(f"{value}={name}", words) for name, words in ROLES.items()]
        yield Choice("role", label, f"{value}={role}", choices)


def _values(columns: Columns, options: Options) -> Iterator[Choice]:
    for column in columns:
        value = options.values.get(column.name, "")
        if column.name in ONE_VALUE and (value or not options.columns.get(column.name)):
            choices = list(VALUES.get(column.name, {}).items())
            hint = ONE_VALUE[column.name]
            yield Choice(f"value-{column.name}", column.label, value, choices, hint)

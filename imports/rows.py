"""Reading each record by the file's mapping, and holding it to the API's rules."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from imports.columns import Column
from imports.kinds import Kind
from imports.mapping import (
    SKIP,
    check_columns,
    flag_roles,
    match_columns,
    match_roles,
    unused_columns,
)
from imports.reading.times import join_time
from imports.reading.values import check_cell
from imports.records import EMPTY, Findings, Options, Record, Row, Table, listed
from imports.transcripts import session_of
from language.folding import fold
from language.patterns import pattern

_ATTACHMENT = pattern("imports", "ATTACHMENT")
_PICTURE = re.compile(r"https?://[!-~]+\.(jpe?g|png|gif|webp|heic)(\?[!-~]*)?", re.IGNORECASE)
_WORDS = {"content", "tool_calls", "tool_call_id", "predicate", "object"}


def read_rows(table: Table, kind: Kind, options: Options) -> tuple[list[Row], Findings]:
    """The file's sound rows, and what was found in the others. It reads no stored data."""
    findings = table.findings.copy()
    if not table.records:
        return [], findings
    reader = _Reader(table, kind, options, findings)
    rows = [row for record in table.records if (row := reader.row(record))]
    if not (rows or findings.faults):
        raise ValidationError(_("No row has anything to import. Check the columns."), "column")
    reader.add_notes()
    return rows, findings


class _Reader:
    def __init__(self, table: Table, kind: Kind, options: Options, findings: Findings) -> None:
        self.table, self.options, self.findings = table, options, findings
        self.columns = kind.columns
        self.headings = findings.headings = match_columns(table, kind.columns, options)
        check_columns(table, kind.columns, self.headings, options)
        self.roles = match_roles(table, self.headings, options)
        given = {*self.headings, *options.values}
        self.lacks_session = "session_id" in kind.columns.by_name.keys() - given
        self.shape = kind.shape()  # Made once: copying its fields takes longer than checking a row.
        if self.lacks_session:
            del self.shape.fields["session_id"]

    def row(self, record: Record) -> Row | None:
        cells = dict(self.options.values) | self._cells(record)
        if self._has_nothing(cells):
            self.findings.skipped.append(record.line)
            return None
        given: dict[str, Any] = {"content": ""} if "tool_call_id" in cells else {}
        faults: dict[str, ValidationError] = {}
        for name, value in cells.items():
            try:
                given[name] = self._read(self.columns.by_name[name], value)
            except ValidationError as error:
                faults[name] = error
        fields, refusals = self._validate(given)
        if self.lacks_session and fields:
            fields["session_id"] = session_of(fields.get("created_at"), record.chat)
            if not fields["session_id"]:
                refusals["created_at"] = ValidationError(_("This field is required."))
        for name, fault in (refusals | faults).items():
            message, option = fault.messages[0], fault.code or ""
            self.findings.fault(record.line, message, name, cells.get(name, ""), option)
        return None if refusals or faults else Row(record.line, fields.pop("user_id"), fields)

    def add_notes(self) -> None:
        notes = self.findings.notes
        if unused := unused_columns(self.table, self.headings):
            note = _("These columns are left out: %(unknown)s.")
            notes.append(note % {"unknown": listed(unused)})
        if any(map(flag_roles, self.headings.get("role", ()))):
            customers = listed(value for value, role in self.roles.items() if role == "user")
            notes.append(_("Rows with %(values)s are the customer's.") % {"values": customers})
        if self.lacks_session and "created_at" in self.headings:
            notes.append(_("With no session ids, each day of a customer's is one conversation."))
        if skipped := self.findings.skipped:
            notes.append(
                _("Rows with nothing to import, such as pictures: %(count)s. See %(lines)s.")
                % {"count": len(skipped), "lines": self.findings.places(skipped)}
            )

    def _cells(self, record: Record) -> dict[str, Any]:
        """What the record has for each field. Only a date and its time of day may be two cells."""
        cells = {}
        for name, headings in self.headings.items():
            values = [v for heading in headings if (v := record.values.get(heading)) not in EMPTY]
            if len(values) == 1:
                cells[name] = values[0]
            elif values and self.columns.by_name[name].is_time and (time := join_time(values)):
                cells[name] = time
            elif values:
                raise ValidationError(
                    _("%(names)s both give %(column)s. Choose one.")
                    % {"names": listed(headings), "column": name},
                    "column",
                )
        return cells

    def _has_nothing(self, cells: dict[str, Any]) -> bool:
        if "role" in cells and self.roles.get(str(cells["role"])) == SKIP:
            return True
        if (present := cells.keys() & _WORDS) != {"content"}:
            return not present
        content = cells["content"]
        if isinstance(content, list) and all(isinstance(part, dict) for part in content):
            return all(part.get("type") not in ("text", None) for part in content)
        if not isinstance(content, str):
            return False
        text = content.strip()
        is_attachment = len(text) < 30 and _ATTACHMENT.fullmatch(fold(text))
        return bool(not text or is_attachment or _PICTURE.fullmatch(text))

    def _read(self, column: Column, value: Any) -> Any:
        if self.findings.unit == "row":
            check_cell(value)
        if column.name == "role" and (role := self.roles.get(str(value))) is not None:
            if not role:
                raise ValidationError(_("Say which role this value stands for."), "role")
            return role
        return column.read(value, self.options.date_order)

    def _validate(self, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, ValidationError]]:
        try:
            fields = self.shape.run_validation(given)
        except serializers.ValidationError as error:
            refusals = serializers.as_serializer_error(error)
            return {}, {name: ValidationError(_first(each)) for name, each in refusals.items()}
        # The API takes such a time for now. Here it would get an old row past an erasure.
        return fields, {
            name: ValidationError(
                _("This time is in the future. Check the year, and the tenant's time zone.")
            )
            for name in fields.keys() & {"said_at", "created_at"}
            if fields[name] > timezone.now()
        }


def _first(detail: Any) -> str:
    while not isinstance(detail, str):
        detail = next(iter(detail.values() if isinstance(detail, dict) else detail))
    return _(str(detail))

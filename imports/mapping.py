"""Which of a file's columns is which field, and which of its values is which role."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from imports.columns import ROLES, YES_OR_NO, Columns, words
from imports.reading.times import looks_like_time
from imports.reading.values import key_of
from imports.records import Headings, Options, Table, listed
from language.folding import fold

SKIP = "skip"  # In place of a role, it leaves those rows out.
OTHERS = "*"  # Stands for every value that has no role otherwise.
ROLE_CHOICES = (*dict.fromkeys(ROLES.values()), SKIP)


def match_columns(table: Table, columns: Columns, options: Options) -> Headings:
    """As the person chose, and else as the headings say."""
    for name in (*options.columns, *options.values):
        if name not in columns.by_name:
            raise ValidationError(
                _("There is no field named %(name)s. The fields are %(known)s.")
                % {"name": listed([name]), "known": ", ".join(columns.by_name)}
            )
    chosen = {
        name: list(dict.fromkeys(_find(heading, table) for heading in headings))
        for name, headings in options.columns.items()
    }
    taken = {heading for headings in chosen.values() for heading in headings}
    found: Headings = {}
    for heading in table.samples:
        column = columns.named(table.meanings.get(heading, heading))
        if column and (heading not in taken or heading in table.meanings):
            found.setdefault(column.name, []).append(heading)
    return {name: headings for name, headings in (found | chosen).items() if headings}


def check_columns(table: Table, columns: Columns, headings: Headings, options: Options) -> None:
    """Refuse a file that lacks a field, or has a column that should not go unnoticed."""
    given = {*headings, *options.values}
    missing = [column.name for column in columns if column.required and column.name not in given]
    if "scope" in columns.by_name and not given & {"user_id", "scope"}:
        missing.append("user_id")
    sessions_follow = given & {"session_id", "created_at"} or table.records[0].chat
    if "session_id" in columns.by_name and not sessions_follow:
        missing.append("session_id")
    if missing:
        raise ValidationError(
            _("Choose a column, or one value, for %(missing)s. The file has %(found)s.")
            % {"missing": listed(missing), "found": listed(table.samples)},
            "column",
        )

    unused = unused_columns(table, headings)
    unknown = [heading for heading in unused if heading not in table.meanings]
    if table.is_export:
        # Spare columns are to be expected, but a missed expiry would keep memories for ever.
        lacks_time = any(column.is_time and column.name not in given for column in columns)
        unknown = [h for h in unknown if lacks_time and looks_like_time(table.samples[h])]
    if unknown and not (options.columns or options.skip_unknown):
        raise ValidationError(
            _(
                "Unknown columns: %(unknown)s. Say which field each is, or leave them out. "
                "The fields are %(known)s."
            )
            % {"unknown": listed(unknown), "known": ", ".join(columns.by_name)},
            "skip_unknown",
        )


def unused_columns(table: Table, headings: Headings) -> list[str]:
    used = {heading for each in headings.values() for heading in each}
    return [heading for heading, values in table.samples.items() if values and heading not in used]


def match_roles(table: Table, headings: Headings, options: Options) -> dict[str, str]:
    """The role of each value in the file's column of roles, or "" if it has none yet."""
    if wrong := set(options.roles.values()) - {*ROLE_CHOICES}:
        raise ValidationError(
            _("There is no role named %(name)s. The roles are %(known)s.")
            % {"name": listed(wrong), "known": ", ".join(ROLE_CHOICES)}
        )
    chosen = {fold(value).strip(): role for value, role in options.roles.items()}
    roles = {}
    for heading in headings.get("role", ()):
        known = ROLES | flag_roles(heading)
        values = (record.values.get(heading) for record in table.records)
        for value in dict.fromkeys(str(each) for each in values if each not in (None, "")):
            role = chosen.get(fold(value).strip()) or known.get(key_of(value))
            roles[value] = role or chosen.get(OTHERS, "")
    return roles


def flag_roles(heading: str) -> dict[str, str]:
    """What yes and no mean under a heading such as `inbound`. The exporter is the company."""
    if key_of(heading) in words("IS_INBOUND"):
        roles = {"true": "user", "false": "assistant"}
    elif key_of(heading) in words("IS_OUTBOUND"):
        roles = {"true": "assistant", "false": "user"}
    else:
        return {}
    return {value: roles[flag] for value, flag in YES_OR_NO.items()}


def _find(heading: Any, table: Table) -> str:
    if heading in table.samples:
        return heading
    if alike := [each for each in table.samples if key_of(each) == key_of(heading)]:
        return alike[0]
    raise ValidationError(
        _("The file has no column %(name)s. It has %(found)s.")
        % {"name": listed([heading]), "found": listed(table.samples)}
    )

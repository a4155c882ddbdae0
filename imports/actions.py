"""Looking a file over, and then storing all of it or none."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import chain

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from compliance.models import Import
from imports.kinds import Kind
from imports.reading.files import read_file
from imports.records import Fault, Findings, Options, Row, Table, grouped
from imports.rows import read_rows
from memory.lifecycle import lock_owner
from tenants import audit
from tenants.audit import Actor
from tenants.locks import lock_for_transaction
from tenants.models import EndUser
from tenants.people import claim_end_users, erasure_times, is_replay, links_of, person_hash


@dataclass(frozen=True)
class Plan:
    kind: Kind
    rows: list[Row]  # As they were read.
    new_rows: list[Row]  # Those that are not stored yet.
    findings: Findings

    @property
    def faults(self) -> list[Fault]:
        return sorted(self.findings.faults, key=lambda fault: fault.line)

    @property
    def known(self) -> int:
        return len(self.rows) - len(self.new_rows)

    @property
    def customers(self) -> set[str]:
        return {row.user_id for row in self.rows if row.user_id}


class Faulty(Exception):
    """Nothing was stored, because of the faults of `plan`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan


def plan_import(data: bytes, kind: Kind, options: Options) -> Plan:
    """What importing a file would do. Raises `ValidationError` if it cannot be read at all."""
    return plan_table(read_file(data, kind.columns, options), kind, options)


def plan_table(table: Table, kind: Kind, options: Options) -> Plan:
    rows, findings = read_rows(table, kind, options)
    if kind.name != "triples" and (undated := sum(row.said_at is None for row in rows)):
        findings.notes.append(
            _("Rows with no time: %(count)s. They count as said now, later than all else.")
            % {"count": undated}
        )
    plan = _plan(kind, rows, findings)
    if deleted := findings.deleted:
        findings.notes.append(
            _("Rows that have been deleted stay out: %(count)s. See %(lines)s.")
            % {"count": len(deleted), "lines": findings.places(deleted)}
        )
    return plan


def apply_import(plan: Plan, *, actor: Actor) -> Generator[Import, None, None]:
    """Store a plan in one transaction, and yield its record whenever more rows are done.

    It commits once it is exhausted. Closing it before that undoes everything.
    """
    if plan.faults:
        raise Faulty(plan)
    with transaction.atomic():
        lock_for_transaction("import")  # Two at once could wait for each other's new customers.
        people = claim_end_users(plan.customers)
        if any(row.user_id is None for row in plan.rows):
            lock_owner(None)
        # Until they were locked, anyone could be erased or put on hold.
        checked = _plan(plan.kind, plan.rows, plan.findings.copy())
        if checked.faults:
            raise Faulty(checked)
        record = Import(kind=plan.kind.name, actor=actor)
        yield record
        in_order = list(chain.from_iterable(_by_id(checked.new_rows).values()))
        with plan.kind.drafting(in_order) as drafted:
            for user_id, rows in _by_id(drafted).items():
                for ids in plan.kind.store(people[user_id] if user_id else None, rows, record):
                    record.ids += ids
                    record.count = len(record.ids)
                    yield record
        record.created_at = timezone.now()
        record.save()
        counts = {"rows": len(plan.rows), "new": record.count}
        audit.record("import.applied", record, actor=actor, kind=record.kind, **counts)


def _by_id(rows: Sequence[Row]) -> dict[str | None, list[Row]]:
    return grouped(rows, lambda row: row.given_id or row.user_id)


def _plan(kind: Kind, rows: Sequence[Row], findings: Findings) -> Plan:
    links = links_of({row.user_id for row in rows if row.user_id})
    main = {user_id: link.end_user.external_id for user_id, link in links.items()}
    as_stored = [
        row._replace(user_id=main[row.user_id], given_id=row.user_id)
        if row.user_id in main
        else row
        for row in rows
    ]
    _check_people(as_stored, findings)
    return Plan(kind, list(rows), kind.find_new(as_stored, findings), findings)


def _check_people(rows: Sequence[Row], findings: Findings) -> None:
    user_ids = {row.user_id for row in rows if row.user_id}
    held = set(EndUser.objects.filter(on_hold=True).values_list("external_id", flat=True))
    erased = erasure_times({person_hash(user_id): user_id for user_id in user_ids})
    linked = EndUser.objects.filter(is_linked=True, external_id__in=user_ids)
    erased |= {each.external_id: each.erased_at for each in linked if each.erased_at}
    for row in rows:
        if row.user_id in held:
            message = _("This customer is under a legal hold, so their data cannot be changed.")
        elif row.user_id and is_replay(row.said_at, erased.get(row.user_id)):
            message = _(
                "This customer's data was erased. Only rows that are dated after that are taken."
            )
        else:
            continue
        findings.fault(row.line, message, "user_id", row.user_id)

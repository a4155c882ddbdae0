"""A new way to delete or revoke fails here until the ledger covers it, or a reason is given."""

import ast
import re
from pathlib import Path

from django.conf import settings

from compliance.replay.run import REPLAYS

ROOT = Path(__file__).parents[2]
DESTROYS = {
    "delete",
    "_raw_delete",
    "delete_rows",
    "show_only",
    "destroy_memories",
    "delete_messages",
    "redact_log",
}
PROTECTS = re.compile(r"delet|erase|purge|forg[eo]t|remov|revok|withdr|undo|^hold\.|disabl|redact")
# The functions that destroy or hide rows and write no line themselves.
EXCUSED = {
    "compliance.linking.join": "Its callers write the line, or replay it.",
    "compliance.linking._give_ids": "`unlink_id` writes the line.",
    "conversations.moving._merge": "`link_ids` writes the line.",
    "conversations.scheduling.start_over": "Bookkeeping.",
    "memory.joining.join_memories": "`link_ids` writes the line.",
    "memory.joining._merge_memories": "`link_ids` writes the line.",
    "memory.parting.part_memories": "`unlink_id` writes the line.",
    "compliance.retention.apply_batch": "Bookkeeping.",
    "compliance.traces.untrace_rows": "`undo_import` writes the line.",
    "compliance.undoing._remove_if_empty": "`undo_import` writes the line.",
    "compliance.undoing._remove_memories": "`undo_import` writes the line.",
    "compliance.undoing._remove_messages": "`undo_import` writes the line.",
    "conversations.deletion.actions.delete_empty_session": "Its callers write the line.",
    "conversations.deletion.actions.delete_messages": "Its callers write the line.",
    "conversations.deletion.actions._delete_triples": "Its callers write the line.",
    "conversations.deletion.actions.destroy_memories": "Its callers write the line.",
    "conversations.deletion.redaction.redact_log": "Its callers write the line.",
    "conversations.deletion.redaction.cut_words": "Its callers write the line.",
    "conversations.deletion.redaction.redact_late_answer": "It follows from a replayed redaction.",
    "conversations.deletion.cuts.cut_again": "It replays a line.",
    "memory.conflicts.actions.merge_conflict": "The memory that is kept says the same.",
    "conversations.jobs.sessions._next_batch": "Bookkeeping.",
    "conversations.ordering._renumber": "Bookkeeping.",
    "conversations.scheduling.rewind": "Bookkeeping.",
    "bots.gateway.turn._retract": "The client's next call replaces the turn again.",
    "documents.actions._replace_chunks": "A new version is a write, which a restore loses.",
    "staff.once._keep": "Bookkeeping.",
    "memory.lifecycle.revise": "A correction is a write, which a restore loses.",
    "runtime.kept_credentials.put_back": "It is part of a restore.",
    "staff.signin.factors.remove_factor": "A restore keeps the present second factors.",
    "staff.signin.factors.renew_recovery_codes": "A restore keeps the present second factors.",
    "staff.signin.identities.disconnect_identity": "A restore keeps the present identities.",
    "tenants.ledger.write_owed": "Bookkeeping.",
    "tenants.removal.delete_rows": "Its callers are checked.",
    "tenants.removal.delete_tenant_rows": "`delete_tenant` writes the line.",
    "webhooks.deliveries.clear_old": "Bookkeeping.",
}
DERIVED = ("search.", "compliance.replay.")  # The index follows Postgres, and a replay its line.
# Audit events that only sound like a protection.
BESIDE_A_LINE = {"deletion.completed", "deletion.replayed", "link.undone", "tenant.deleted"}


def calls_by_function():
    found = {}
    for path in (path for app in settings.PROJECT_APPS for path in (ROOT / app).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.FunctionDef) and "migrations" not in module:
                calls = found.setdefault(f"{module}.{node.name}", [])
                calls += [each for each in ast.walk(node) if isinstance(each, ast.Call)]
    return found


CALLS = calls_by_function()


def actions_given_to(*functions):
    calls = (c for each in CALLS.values() for c in each if ast.unparse(c.func) in functions)
    return {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}


def test_whatever_destroys_rows_writes_a_line_or_is_excused():
    silent = set()
    for function, calls in CALLS.items():
        names = {ast.unparse(call.func) for call in calls}
        if DESTROYS & {name.rpartition(".")[2] for name in names} and "ledger.record" not in names:
            silent.add(function)

    assert {function for function in silent if not function.startswith(DERIVED)} == set(EXCUSED)


def test_no_deletion_or_revocation_goes_to_the_audit_trail_alone():
    audited = actions_given_to("audit.record", "audit.event")

    assert set(filter(PROTECTS.search, audited)) == BESIDE_A_LINE
    assert audited.isdisjoint(REPLAYS)


def test_every_line_that_is_written_can_be_replayed():
    assert set() < actions_given_to("ledger.record") <= REPLAYS.keys()

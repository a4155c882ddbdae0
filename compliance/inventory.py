"""Every table, and what erasing a person does to it. A test fails if a table is missing here."""

from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from compliance.models import DeletionRequest, ImportTrace, LegalHold, PersonRecord
from conversations.models import FailedBatch, Message, Redaction, Session
from memory.models import Alias, Citation, Conflict, Memory, Triple
from search.models import Entry
from tenants.models import EndUser, LinkedId, TenantModel


class Table(NamedTuple):
    model: type[TenantModel]
    owner: str = "end_user"  # The look-up that leads from a row to its customer.
    order: tuple[str, ...] = ("created_at", "id")

    def rows(self, end_user_id: UUID) -> QuerySet[Any]:
        return self.model.objects.filter(**{self.owner: end_user_id})


# By the name that receipts and exports use. A table comes after those that lead it to its owner.
ERASED = {
    "sessions": Table(Session),
    "messages": Table(Message, order=("session_id", "position")),
    "redactions": Table(Redaction, "message__end_user", order=("id",)),
    "failed_batches": Table(FailedBatch, "session__end_user"),
    "memories": Table(Memory),
    "citations": Table(Citation, "memory__end_user", order=("id",)),
    "conflicts": Table(Conflict),
    "triples": Table(Triple),
    "aliases": Table(Alias),
    "import_traces": Table(ImportTrace),
    "search_entries": Table(Entry),
    "linked_ids": Table(LinkedId),
}
PERSON = Table(EndUser, "id")

# These stay as evidence, less the customer's id and whatever staff wrote.
ANONYMISED: dict[str, type[PersonRecord]] = {
    "deletion_requests": DeletionRequest,
    "legal_holds": LegalHold,
}

_TENANTS_OWN = "It is the tenant's own, and belongs to no customer."
_STAFF = "It is about staff accounts and keys, not customers."
KEPT = {
    "account_emailaddress": _STAFF,
    "account_emailconfirmation": _STAFF,
    "auth_group": _STAFF,
    "auth_group_permissions": _STAFF,
    "auth_permission": _STAFF,
    "auth_user": _STAFF,
    "auth_user_groups": _STAFF,
    "auth_user_user_permissions": _STAFF,
    "axes_accessattempt": _STAFF,
    "axes_accessattemptexpiration": _STAFF,
    "axes_accessfailurelog": _STAFF,
    "axes_accesslog": _STAFF,
    "compliance_import": "It holds our own ids, dates and counts, by which an import is undone.",
    "compliance_policychange": _TENANTS_OWN,
    "conversations_modelusage": "It holds a tenant's daily totals.",
    "conversations_stocksentence": "It holds hashes of what bots say to every customer.",
    "django_admin_log": "It names rows by our own ids, since no `__str__` shows content.",
    "django_cache": _STAFF,
    "django_content_type": "It describes the schema.",
    "django_migrations": "It describes the schema.",
    "django_session": _STAFF,
    "documents_chunk": _TENANTS_OWN,
    "documents_document": _TENANTS_OWN,
    "mfa_authenticator": _STAFF,
    "search_collection": "It names a Milvus collection, and counts its rows.",
    "search_outboxrow": "It holds the number of a search entry, and goes once Milvus has it.",
    "socialaccount_socialaccount": _STAFF,
    "socialaccount_socialapp": _STAFF,
    "socialaccount_socialtoken": _STAFF,
    "staff_sentform": "It holds keyed hashes of staff's forms, and addresses with our own ids.",
    "tenants_apikey": _STAFF,
    "tenants_auditevent": "It is the evidence, and holds only our own ids and counts.",
    "tenants_erasuremark": "It holds a keyed hash and a time, by which old messages are refused.",
    "tenants_membership": _STAFF,
    "tenants_operatorkey": _STAFF,
    "tenants_owedline": "It holds a line of the ledger, which names nobody, until that is written.",
    "tenants_ratewindow": _STAFF,
    "tenants_tenant": _TENANTS_OWN,
    "webhooks_delivery": "Like the audit event that it tells of, it holds only our own ids.",
    "webhooks_webhook": _TENANTS_OWN,
}


def count_rows(end_user_id: UUID | None) -> dict[str, int]:
    """How much of each kind is held about a customer. An unknown one has nothing."""
    return {
        kind: table.rows(end_user_id).count() if end_user_id else 0
        for kind, table in ERASED.items()
    }

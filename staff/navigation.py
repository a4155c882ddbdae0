"""The sidebar. Each person sees the entries whose pages their role may open."""

from django.utils.translation import gettext_lazy as _

# For each heading: the address's name, its label, and a Material Symbols icon.
MENU = [
    ("", [("index", _("Dashboard"), "dashboard"), ("failed_work", _("Failed work"), "error")]),
    (
        _("Compliance"),
        [
            ("compliance_deletionrequest_changelist", _("Deletion requests"), "delete_sweep"),
            ("receipts", _("Receipts"), "receipt_long"),
            ("compliance_legalhold_changelist", _("Legal holds"), "gavel"),
            ("tenants_auditevent_changelist", _("Audit trail"), "history"),
        ],
    ),
    (
        _("What is remembered"),
        [
            ("tenants_enduser_changelist", _("Customers"), "group"),
            ("tenants_linkedid_changelist", _("Linked ids"), "link"),
            ("memory_memory_changelist", _("Memories"), "psychology"),
            ("memory_conflict_changelist", _("Conflicts"), "compare_arrows"),
            ("conversations_session_changelist", _("Conversations"), "forum"),
            ("memory_triple_changelist", _("Triples"), "hub"),
            ("memory_alias_changelist", _("Aliases"), "match_word"),
            ("documents_document_changelist", _("Documents"), "description"),
            ("playground", _("Playground"), "science"),
            ("imports", _("Import"), "upload_file"),
        ],
    ),
    (
        _("Settings"),
        [
            ("retention", _("Retention policy"), "timer"),
            ("settings", _("Instructions and privacy"), "tune"),
            ("model", _("Language model"), "smart_toy"),
            ("webhooks_webhook_changelist", _("Webhooks"), "webhook"),
            ("webhooks_delivery_changelist", _("Deliveries"), "outbox"),
            ("tenants_apikey_changelist", _("API keys"), "key"),
            ("tenants_membership_changelist", _("Members"), "badge"),
            ("signin_rule", _("Signing in"), "lock"),
            ("usage", _("Usage"), "monitoring"),
            ("tenants_tenant_changelist", _("Tenants"), "domain"),
            ("tenants_operatorkey_changelist", _("Operator keys"), "vpn_key"),
        ],
    ),
]
LABELS = {name: label for _heading, entries in MENU for name, label, _icon in entries}

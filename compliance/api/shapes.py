"""What the compliance routes take and give."""

from rest_framework import serializers

from compliance import policy, trail
from compliance.models import MAX_REASON, DeletionRequest, LegalHold, Stage
from tenants.api.fields import ExternalId, PageQuery, Strict, Text, Time
from tenants.models import AuditEvent, Regime, Tenant


class Person(Strict):
    user_id = ExternalId()


class Reason(Strict):
    reason = Text(max_length=MAX_REASON)


class NewDeletionRequest(Person):
    regime = serializers.ChoiceField(Regime.choices, required=False)
    received_at = Time(required=False, help_text="When the person asked. By default, now.")
    due_at = Time(required=False, help_text="For the regime `custom`. By default, in 30 days.")


class Extension(Reason):
    due_at = Time(required=False, help_text="By default, the latest that the regime allows.")


class DeletionRequestsQuery(PageQuery):
    user_id = ExternalId(required=False, help_text="It finds erased people too, by their hash.")
    status = serializers.ChoiceField(Stage.choices, required=False)
    regime = serializers.ChoiceField(Regime.choices, required=False)
    overdue = serializers.BooleanField(required=False)


class DeletionRequestOut(serializers.ModelSerializer):
    overdue = serializers.BooleanField()

    class Meta:
        model = DeletionRequest
        fields = [
            *("id", "status", "user_id", "person_hash", "known", "regime", "received_at"),
            *("due_at", "overdue", "extended_at", "extension_reason", "filed_by", "created_at"),
            *("decided_by", "decided_at", "reason", "erased_at", "error", "completed_at"),
            "receipt",
        ]


class Counts(serializers.Serializer):
    counts = serializers.DictField(child=serializers.IntegerField())


class ReceiptKey(serializers.Serializer):
    algorithm = serializers.CharField()
    public_key = serializers.CharField(help_text="32 bytes, in base64.")
    earlier_keys = serializers.ListField(child=serializers.CharField())


class DeletionSettings(Strict, serializers.ModelSerializer):
    class Meta:
        model = Tenant
        fields = ["regime", "auto_approve_deletions"]


class NewHold(Person, Reason):
    pass


class HoldsQuery(PageQuery):
    user_id = ExternalId(required=False)
    released = serializers.BooleanField(required=False)


class HoldOut(serializers.ModelSerializer):
    class Meta:
        model = LegalHold
        fields = [
            *("id", "user_id", "person_hash", "reason"),
            *("placed_by", "created_at", "released_by", "released_at"),
        ]


class Policy(Strict, serializers.ModelSerializer):
    class Meta:
        model = Tenant
        fields = policy.FIELDS


class EventFilters(Strict):
    user_id = ExternalId(required=False, help_text="It finds erased people too, by their hash.")
    actor = serializers.CharField(required=False, max_length=200)
    action = serializers.CharField(required=False, max_length=64)
    object_id = serializers.UUIDField(required=False)
    since = Time(required=False)
    until = Time(required=False)


class EventsQuery(EventFilters, PageQuery):
    pass


class EventOut(serializers.ModelSerializer):
    class Meta:
        model = AuditEvent
        fields = trail.COLUMNS

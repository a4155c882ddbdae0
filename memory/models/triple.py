from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce, Collate
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.memory import Memory
from memory.models.origin import Traced
from memory.models.status import Status
from tenants.models import EndUser, SameTenant

MAX_NAME = 255
# The customer or else the tenant. Indexes lead with it, so a walk reads nobody else's rows.
_OWNER = Coalesce("end_user", "tenant")


def _key() -> "models.CharField[str, str]":
    """A normalised name. Keys are only ever compared, and bytes compare fastest."""
    return models.CharField(max_length=MAX_NAME, db_collation="C", editable=False)


class Triple(Traced):
    """An edge of one customer's graph or, with no customer, of the whole tenant's."""

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, related_name="triples", verbose_name=_("customer")
    )
    # The memory that it was drawn from, and whose life it shares. Empty if written on its own.
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="triples")
    subject = models.CharField(_("subject"), max_length=MAX_NAME)
    predicate = models.CharField(_("predicate"), max_length=MAX_NAME)
    object = models.CharField(_("object"), max_length=MAX_NAME)
    subject_key = _key()
    predicate_key = _key()
    object_key = _key()
    fingerprint = models.UUIDField(editable=False)  # Of the keys, which overfill one index row.
    actor = models.CharField(_("written by"), max_length=200, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("triple")
        verbose_name_plural = _("triples")
        constraints = [
            SameTenant("end_user"),
            SameTenant("memory"),
            models.UniqueConstraint(
                fields=["fingerprint", "end_user", "memory", "tenant"],
                nulls_distinct=False,
                name="one_triple_a_source",
            ),
        ]
        indexes = [
            models.Index(fields=["tenant", "-created_at"], name="triple_by_time"),
            models.Index(_OWNER, "subject_key", "predicate_key", name="triple_from"),
            models.Index(_OWNER, "object_key", "predicate_key", name="triple_to"),
            # POSIX is C by another name, which lets a query insist on this index. Postgres expects
            # every entity to have few edges, and would read all of a hub's by one of the others.
            models.Index(
                _OWNER,
                Collate("subject_key", "POSIX"),
                Collate("object_key", "POSIX"),
                name="triple_between",
            ),
        ]

    @property
    def scope(self) -> str:
        return "user" if self.end_user_id else "tenant"

    @staticmethod
    def alive() -> Q:
        """Matches the triples that hold at this second."""
        return Q(memory=None) | Status.ACTIVE.now("memory__")


class Alias(Traced):
    """Another name for an entity, known to one customer or, with no customer, to everyone."""

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, related_name="aliases", verbose_name=_("customer")
    )
    alias = models.CharField(_("alias"), max_length=MAX_NAME)
    entity = models.CharField(_("entity"), max_length=MAX_NAME)
    alias_key = _key()
    entity_key = _key()
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("alias")
        verbose_name_plural = _("aliases")
        constraints = [
            SameTenant("end_user"),
            models.UniqueConstraint(_OWNER, "alias_key", name="one_entity_an_alias"),
        ]
        indexes = [
            models.Index(fields=["tenant", "-created_at"], name="alias_by_time"),
            models.Index(_OWNER, "entity_key", name="alias_by_entity"),
        ]

from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models.base import SameTenant, TenantModel


class EndUser(TenantModel):
    """A tenant's customer. Every change to their data first locks this row; erasure deletes it."""

    external_id = models.CharField(_("customer id"), max_length=255)
    created_at = models.DateTimeField(_("first seen"), auto_now_add=True)
    # Rises when someone corrects or removes their data, so that a model's late answer is redone.
    revision = models.PositiveIntegerField(default=0, editable=False)
    on_hold = models.BooleanField(_("legal hold"), default=False, editable=False)
    # When this id was last erased, if ever. Nothing dated earlier is accepted again.
    erased_at = models.DateTimeField(null=True, editable=False)
    # Whether they have `linked_ids`, so that nobody else's writes need look there.
    is_linked = models.BooleanField(default=False, db_default=False, editable=False)

    claimed_as: UUID | None = None  # Not stored: the `LinkedId` that the caller named them by.

    class Meta:
        verbose_name = _("customer")
        verbose_name_plural = _("customers")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_end_user_an_id")
        ]


class LinkedId(TenantModel):
    """One of the ids of a customer who has several, the main one included.

    Its key is that of the `EndUser` which the id had alone, and which the audit trail names. Rows
    say by that key which id they `came_under`. Where that is empty, it is their `end_user`'s key.
    """

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, related_name="linked_ids", verbose_name=_("customer")
    )
    external_id = models.CharField(_("customer id"), max_length=255)
    # Ids are looked up by this, which is all that a restore may know of one.
    person_hash = models.CharField(max_length=64, editable=False)
    into = models.UUIDField(null=True, editable=False)  # The key of another. The main id has none.
    created_at = models.DateTimeField(_("first seen"))
    linked_at = models.DateTimeField(_("linked"), default=timezone.now)

    class Meta:
        verbose_name = _("linked id")
        verbose_name_plural = _("linked ids")
        constraints = [
            SameTenant("end_user"),
            models.UniqueConstraint(fields=["person_hash", "tenant"], name="one_customer_an_id"),
        ]
        indexes = [models.Index(fields=["tenant", "-linked_at"], name="link_by_time")]


class ErasureMark(TenantModel):
    """That a person, or one of their sessions, was erased, and when. Only a keyed hash says who."""

    person_hash = models.CharField(max_length=64, db_index=True)
    erased_at = models.DateTimeField()

from django.db import models
from django.utils.translation import gettext_lazy as _

from tenants.models.base import TenantModel


class EndUser(TenantModel):
    """A tenant's customer. Every change to their data first locks this row; erasure deletes it."""

    external_id = models.CharField(_("customer id"), max_length=255)
    created_at = models.DateTimeField(_("first seen"), auto_now_add=True)
    # Rises when someone corrects or removes their data, so that a model's late answer is redone.
    revision = models.PositiveIntegerField(default=0, editable=False)
    on_hold = models.BooleanField(_("legal hold"), default=False, editable=False)
    # When this id was last erased, if ever. Nothing dated earlier is accepted again.
    erased_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("customer")
        verbose_name_plural = _("customers")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_end_user_an_id")
        ]


class ErasureMark(TenantModel):
    """That a person, or one of their sessions, was erased, and when. Only a keyed hash says who."""

    person_hash = models.CharField(max_length=64, db_index=True)
    erased_at = models.DateTimeField()

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.memory import Memory
from tenants.models import EndUser, SameTenant, TenantModel


class Triple(TenantModel):
    """An edge of one customer's graph or, with no customer, of the whole tenant's."""

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, related_name="triples", verbose_name=_("customer")
    )
    # The memory that it was drawn from, and whose life it shares. Empty if written on its own.
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="triples")
    subject = models.CharField(_("subject"), max_length=255)
    predicate = models.CharField(_("predicate"), max_length=255)
    object = models.CharField(_("object"), max_length=255)
    actor = models.CharField(_("written by"), max_length=200, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("triple")
        verbose_name_plural = _("triples")
        constraints = [SameTenant("end_user"), SameTenant("memory")]

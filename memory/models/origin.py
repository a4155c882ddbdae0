from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models

from tenants.models import TenantModel


class Traced(TenantModel):
    """A statement that knows under which of a customer's ids it was made. See `LinkedId`."""

    end_user_id: UUID | None
    came_under = ArrayField(models.UUIDField(), default=list, db_default=[], editable=False)

    class Meta:
        abstract = True

    @property
    def origins(self) -> list[UUID]:
        """The first is the id that it was first made under."""
        return self.came_under or ([self.end_user_id] if self.end_user_id else [])

    def add_origins(self, repeat: "Traced") -> None:
        if repeat.origins != self.origins:
            self.came_under = list(dict.fromkeys([*self.origins, *repeat.origins]))

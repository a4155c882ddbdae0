"""Noting under which id something is learnt, so that a link can be undone."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.apps import apps

from tenants.models import EndUser


def origins_of(end_user: EndUser | None, message_ids: Collection[UUID] = ()) -> list[UUID]:
    """A new row's `came_under`: that of the messages it cites, or else the id that was named."""
    if not (end_user and end_user.is_linked):
        return []
    cited = apps.get_model("conversations.Message").objects.filter(id__in=message_ids)
    keys = cited.order_by("position").values_list("came_under", flat=True) or [end_user.claimed_as]
    return list(dict.fromkeys(key or end_user.id for key in keys))


def move_all(model: Any, gone: EndUser, kept: EndUser) -> None:
    """Move a customer's rows of a `Traced` model, noting whose they were."""
    rows = model.objects.filter(end_user=gone)
    rows.filter(came_under=[]).update(end_user=kept, came_under=[gone.id])
    rows.update(end_user=kept)

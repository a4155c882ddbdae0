"""Legal holds."""

from typing import Any
from uuid import UUID

from rest_framework.response import Response

from compliance import actions
from compliance.api import shapes
from compliance.api.shapes import HoldOut
from compliance.models import LegalHold
from compliance.people import ever_about
from tenants.api.base import COMPLIANCE, TenantView, dump, route


class HoldsView(TenantView):
    @route(COMPLIANCE, body=shapes.NewHold, replies={201: HoldOut})
    def post(self, user_id: str, reason: str) -> Response:
        """Keep a person's data from bots, models, purges and erasure."""
        hold = actions.place_hold(user_id, reason=reason, actor=self.actor)
        return Response(dump(HoldOut, hold), 201)

    @route(COMPLIANCE, query=shapes.HoldsQuery, page_of=HoldOut)
    def get(
        self, user_id: str | None = None, released: bool | None = None, **paging: Any
    ) -> Response:
        """List legal holds, newest first."""
        holds = LegalHold.objects.all()
        if user_id is not None:
            holds = holds.filter(ever_about(user_id))
        if released is not None:
            holds = holds.filter(released_at__isnull=not released)
        return self.page(holds, HoldOut, **paging)


class ReleaseView(TenantView):
    @route(COMPLIANCE, replies={200: HoldOut})
    def post(self, id: UUID) -> Response:
        """Release a hold. If it was the person's last, an approved erasure goes ahead."""
        hold = actions.release_hold(LegalHold.objects.get(id=id), actor=self.actor)
        return Response(dump(HoldOut, hold))

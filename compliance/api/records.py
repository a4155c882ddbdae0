"""The export of a person, and the audit trail."""

from collections.abc import Iterable
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from rest_framework.response import Response

from compliance.api import shapes
from compliance.export import export_person
from compliance.trail import export_events, find_events
from tenants.api.base import ADMINS_OR_COMPLIANCE, COMPLIANCE, TenantView, route
from tenants.people import named


def download(pieces: Iterable[str | bytes], name: str, content_type: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)


class ExportView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, query=shapes.Person, replies={200: OpenApiTypes.OBJECT})
    def get(self, user_id: str) -> StreamingHttpResponse:
        """Download everything held about a person. Under a legal hold, only compliance may."""
        end_user = named(user_id).get()
        if end_user.on_hold:
            self.require(COMPLIANCE)
        pieces = export_person(end_user, actor=self.actor)
        return download(pieces, f"customer-{end_user.id}.json", "application/json")


class EventsView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, query=shapes.EventsQuery, page_of=shapes.EventOut)
    def get(self, limit: int, cursor: str | None = None, **filters: Any) -> Response:
        """List audit events, newest first."""
        return self.page(find_events(**filters), shapes.EventOut, limit=limit, cursor=cursor)


class EventsExportView(TenantView):
    @route(
        ADMINS_OR_COMPLIANCE,
        query=shapes.EventFilters,
        replies={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, **filters: Any) -> StreamingHttpResponse:
        """Download audit events as CSV, oldest first."""
        lines = export_events(find_events(**filters), actor=self.actor)
        return download(lines, "audit.csv", "text/csv; charset=utf-8")

"""Deletion requests and their receipts."""

from typing import Any
from uuid import UUID

from rest_framework.response import Response

from compliance import actions, receipts
from compliance.api import shapes
from compliance.api.shapes import DeletionRequestOut, DeletionSettings
from compliance.models import DeletionRequest
from compliance.people import ever_about
from tenants.actions import change_settings
from tenants.api.base import ADMINS_OR_COMPLIANCE, ANY_ROLE, COMPLIANCE, TenantView, dump, route


def _request(id: UUID) -> DeletionRequest:
    return DeletionRequest.objects.get(id=id)


def _show(request: DeletionRequest, status: int = 200) -> Response:
    return Response(dump(DeletionRequestOut, request), status)


class RequestsView(TenantView):
    @route(
        ANY_ROLE,
        body=shapes.NewDeletionRequest,
        replies={201: DeletionRequestOut, 200: DeletionRequestOut},
    )
    def post(self, **fields: Any) -> Response:
        """Ask for a person to be erased. If a request is open already, it answers 200 with that."""
        request, created = actions.file_request(actor=self.actor, **fields)
        return _show(request, 201 if created else 200)

    @route(ADMINS_OR_COMPLIANCE, query=shapes.DeletionRequestsQuery, page_of=DeletionRequestOut)
    def get(
        self,
        limit: int,
        cursor: str | None = None,
        user_id: str | None = None,
        overdue: bool | None = None,
        **columns: str,
    ) -> Response:
        """List deletion requests, newest first."""
        requests = DeletionRequest.objects.filter(**columns)
        if user_id is not None:
            requests = requests.filter(ever_about(user_id))
        if overdue is not None:
            late = DeletionRequest.overdue_now()
            requests = requests.filter(late if overdue else ~late)
        return self.page(requests, DeletionRequestOut, limit=limit, cursor=cursor)


class RequestView(TenantView):
    @route(ANY_ROLE, replies={200: DeletionRequestOut})
    def get(self, id: UUID) -> Response:
        """Read a deletion request and, once it is completed, its signed receipt."""
        return _show(_request(id))


class PreviewView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, replies={200: shapes.Counts})
    def get(self, id: UUID) -> Response:
        """Count what approving the request would erase."""
        return Response({"counts": actions.preview_erasure(_request(id))})


class ApproveView(TenantView):
    @route(COMPLIANCE, replies={200: DeletionRequestOut})
    def post(self, id: UUID) -> Response:
        """Erase the person. Once this answers, no read finds them. It cannot be undone."""
        return _show(actions.approve_request(_request(id), actor=self.actor))


class RejectView(TenantView):
    @route(COMPLIANCE, body=shapes.Reason, replies={200: DeletionRequestOut})
    def post(self, id: UUID, reason: str) -> Response:
        """Reject a request that has not been carried out."""
        return _show(actions.reject_request(_request(id), reason=reason, actor=self.actor))


class ExtendView(TenantView):
    @route(COMPLIANCE, body=shapes.Extension, replies={200: DeletionRequestOut})
    def post(self, id: UUID, **extension: Any) -> Response:
        """Put off a request's due date, once."""
        return _show(actions.extend_request(_request(id), actor=self.actor, **extension))


class SettingsView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, replies={200: DeletionSettings})
    def get(self) -> Response:
        """Read the usual regime, and whether requests are approved automatically."""
        return Response(dump(DeletionSettings, self.caller.tenant))

    @route(COMPLIANCE, body=DeletionSettings, replies={200: DeletionSettings})
    def patch(self, **changes: Any) -> Response:
        """Change them. With automatic approval, any key of the tenant can erase anyone."""
        return Response(dump(DeletionSettings, change_settings(actor=self.actor, **changes)))


class ReceiptKeyView(TenantView):
    @route(ANY_ROLE, replies={200: shapes.ReceiptKey})
    def get(self) -> Response:
        """Get the public key with which receipts are checked."""
        keys = {"public_key": receipts.public_key(), "earlier_keys": receipts.earlier_keys()}
        return Response({"algorithm": receipts.ALGORITHM, **keys})

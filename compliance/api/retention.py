"""The retention policy."""

from typing import Any

from rest_framework.response import Response

from compliance.api.shapes import Counts, Policy
from compliance.policy import change_policy, preview_policy
from tenants.api.base import ADMINS_OR_COMPLIANCE, TenantView, dump, route


class PolicyView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, replies={200: Policy})
    def get(self) -> Response:
        """Read the retention policy. A null period means never."""
        return Response(dump(Policy, self.caller.tenant))

    @route(ADMINS_OR_COMPLIANCE, body=Policy, replies={200: Policy})
    def patch(self, **changes: Any) -> Response:
        """Change the fields given. `status` is pending until what is stored has followed."""
        return Response(dump(Policy, change_policy(actor=self.actor, **changes)))


class PreviewView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, body=Policy, replies={200: Counts})
    def post(self, **changes: Any) -> Response:
        """Count what these changes would expire, archive and purge, without making them."""
        return Response({"counts": preview_policy(**changes)})

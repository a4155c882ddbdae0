"""The list of a tenant's customers."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from tenants.api.base import ADMINS, TenantView, route
from tenants.api.fields import PageQuery
from tenants.models import EndUser


class CustomerQuery(PageQuery):
    # It holds an id, each character of which may take 16 once it is encoded.
    cursor = serializers.CharField(required=False, max_length=5000, help_text="As given in `next`.")


class Customer(serializers.Serializer):
    user_id = serializers.CharField(source="external_id")
    created_at = serializers.DateTimeField()
    on_hold = serializers.BooleanField()


class CustomersView(TenantView):
    @route(ADMINS, query=CustomerQuery, page_of=Customer)
    def get(self, **page: Any) -> Response:
        """List customers, in the order of their ids."""
        return self.page(EndUser.objects.all(), Customer, order=("external_id",), **page)

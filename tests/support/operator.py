import pytest
from django.test import Client

from tenants.audit import OPERATOR
from tenants.models import Tenant
from tenants.operator_keys import create_operator_key
from tenants.removal import delete_tenant_rows
from tenants.scope import tenant_scope
from tests.conftest import Api


class Holder(Api):
    """Calls /api/v1/ with the given key."""

    def __init__(self, secret):
        self.secret = secret
        self.client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})


@pytest.fixture
def operator(tenant, other_tenant):
    """A new operator key. The tenants that it makes go with it."""
    before = list(Tenant.objects.values_list("id", flat=True))
    key, secret = create_operator_key(actor=OPERATOR)
    api = Holder(secret)
    api.key = key
    yield api
    key.delete()
    for made in Tenant.objects.exclude(id__in=before):
        with tenant_scope(made):
            delete_tenant_rows()

import uuid

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tenants.audit import OPERATOR
from tenants.members import add_member
from tenants.models import Role
from tenants.scope import tenant_scope

PASSWORD = "a long enough password"


@pytest.fixture
def sign_in(tenant):
    """A browser of a new account, which is `.user`, with a role in a tenant or in none."""
    users = []

    def sign_in(role=Role.ADMIN, of=tenant, *, operator=False):
        name = f"{role}-{uuid.uuid4().hex[:6]}"
        users.append(User.objects.create_user(name, password=PASSWORD, is_superuser=operator))
        if role:
            with tenant_scope(of):
                add_member(users[-1], role, actor=OPERATOR)
        client = Client(headers={"Host": "localhost"})
        client.force_login(users[-1])
        client.user = users[-1]
        return client

    yield sign_in
    for user in users:
        user.delete()

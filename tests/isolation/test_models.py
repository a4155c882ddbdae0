"""Every table is found here by itself, so a new one cannot be left unscoped by oversight."""

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django_scopes import ScopeError

from conversations.models import Session
from tenants.models import SameTenant, TenantModel
from tenants.scope import select, tenant_scope
from tests.support.world import tenant_models

GLOBAL = {
    "tenants.Tenant": "It is the scope.",
    "tenants.RateWindow": "A count for each key, read before the tenant is known.",
    "tenants.OperatorKey": "It manages all tenants, and opens none of their own routes.",
    "mfa.Authenticator": "An account's second factor, whichever tenants it works for.",
    "socialaccount.SocialAccount": "An account's identity at the OpenID Connect provider.",
    "socialaccount.SocialApp": "Unused: the provider is in the settings.",
    "socialaccount.SocialToken": "Unused: the provider's tokens are not kept.",
    "account.EmailAddress": "Unused: no e-mail address decides anything.",
    "account.EmailConfirmation": "Unused: Jide sends no e-mail.",
    "auth.User": "A person may work for several tenants; a Membership ties them to each.",
    "auth.Group": "Unused: rights come from memberships.",
    "auth.Permission": "Unused: rights come from memberships.",
    "admin.LogEntry": "Unused: the audit trail records changes.",
    "axes.AccessAttempt": "Failed sign-ins, counted before any tenant is known.",
    "axes.AccessAttemptExpiration": "When those lapse.",
    "axes.AccessFailureLog": "Unused: it is switched off.",
    "axes.AccessLog": "Unused: it is switched off.",
    "contenttypes.ContentType": "Django's list of models.",
    "staff.SentForm": "Keyed hashes of the forms that accounts have sent.",
    "sessions.Session": "Staff sign-ins.",
}


def test_every_model_is_scoped_or_listed_as_global():
    models = [model for model in apps.get_models() if not model._meta.proxy]
    assert {m._meta.label for m in models if not issubclass(m, TenantModel)} == set(GLOBAL)


@pytest.mark.parametrize("model", tenant_models(), ids=lambda model: model._meta.label)
def test_a_query_outside_a_tenant_raises(services, model):
    with pytest.raises(ScopeError):
        model._default_manager.count()


@pytest.mark.parametrize("model", tenant_models(), ids=lambda model: model._meta.label)
def test_every_link_between_scoped_rows_has_a_composite_key_in_the_database(services, model):
    links = {
        field.name: field.column
        for field in model._meta.concrete_fields
        if field.is_relation and issubclass(field.related_model, TenantModel)
    }
    assert {c.field for c in model._meta.constraints if isinstance(c, SameTenant)} == set(links)
    with connection.cursor() as cursor:
        found = connection.introspection.get_constraints(cursor, model._meta.db_table).values()
    keys = [constraint["columns"] for constraint in found if constraint["foreign_key"]]
    assert all([column, "tenant_id"] in keys for column in links.values())


def test_the_database_refuses_a_link_into_another_tenant(mei, other_tenant):
    with tenant_scope(other_tenant), pytest.raises(IntegrityError), transaction.atomic():
        Session.objects.create(end_user=mei, external_id="chat-1")


def test_none_is_no_scope_and_raw_sql_must_name_its_tenant(tenant):
    with pytest.raises(ScopeError), tenant_scope(None):
        pass
    with pytest.raises(ScopeError):
        select(tuple, "SELECT id FROM tenants_enduser")

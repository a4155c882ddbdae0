"""Carrying accounts' second factors and identities over a restore, as their passwords are.

An older backup has no tables for them, so they wait in one of their own until it is migrated.
"""

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.core import serializers
from django.db import connection, transaction
from psycopg.sql import quote

WAITING = "jide_restore_credentials"
MODELS = (Authenticator, SocialAccount)


def set_aside() -> list[str]:
    """The statements that save them, for the script that replaces the database."""
    if not {model._meta.db_table for model in MODELS} <= {*connection.introspection.table_names()}:
        return []
    statements = [f"CREATE TABLE IF NOT EXISTS {WAITING} (account bigint, credentials text)"]
    for user in User.objects.all():
        rows = [row for model in MODELS for row in model.objects.filter(user=user)]
        statements.append(
            f"INSERT INTO {WAITING} SELECT id, {quote(serializers.serialize('json', rows))} "
            f"FROM auth_user WHERE id = {user.id} AND date_joined = {quote(user.date_joined)}"
        )
    return statements


@transaction.atomic
def put_back() -> None:
    if WAITING not in connection.introspection.table_names():
        return
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT account, credentials FROM {WAITING}")
        waiting = dict(cursor.fetchall())
        cursor.execute(f"DROP TABLE {WAITING}")
    for model in MODELS:
        model.objects.filter(user_id__in=waiting).delete()
    for credentials in waiting.values():
        for row in serializers.deserialize("json", credentials):
            row.object.pk = None
            # One that the backup gives to an account which has been deleted since stays with it.
            type(row.object)._default_manager.bulk_create([row.object], ignore_conflicts=True)

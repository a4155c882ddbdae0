"""What a person does to sign in."""

import time
from base64 import b32decode

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from tests.staff.conftest import PASSWORD

ADD, CODE = "/admin/account/factor/", "/admin/account/code/"


def stranger(**options):
    return Client(headers={"Host": "localhost"}, **options)


def by_password(user):
    browser = stranger()
    browser.post("/admin/login/", {"username": user.username, "password": PASSWORD})
    return browser


def app_code(secret, later=0):
    """What an authenticator app shows, worked out by another library than the one under test."""
    return (
        TOTP(b32decode(secret.replace(" ", "")), 6, SHA1(), 30)
        .generate(time.time() + later)
        .decode()
    )


def enrol(browser):
    """Returns the app's secret and the recovery codes."""
    secret = browser.get(ADD).context["secret"]
    return secret, browser.post(ADD, {"password": PASSWORD, "code": app_code(secret)}).context[
        "codes"
    ]


def stopped_at(browser, page="/admin/"):
    """Where they are sent instead of this page, or None if it opens."""
    response = browser.get(page)
    return None if response.status_code == 200 else response.url.partition("?")[0]

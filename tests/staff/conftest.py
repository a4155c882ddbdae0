import shutil
import threading
import uuid

import pytest
from django.contrib.auth.models import User
from django.core.handlers.wsgi import WSGIHandler
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.test import Client
from playwright.sync_api import sync_playwright

from tenants.audit import OPERATOR
from tenants.members import add_member
from tenants.models import Role
from tenants.scope import tenant_scope

PASSWORD = "a long enough password"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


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


@pytest.fixture(scope="module")
def origin(services):
    """A server in a thread of the test."""
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(WSGIHandler())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium, origin):
    """Opens a window, signed in by the form. A script error or a blocked asset fails the test."""
    windows, faults = [], []

    def browse(user=None, locale="en-GB"):
        size = {"width": 1400, "height": 900}
        windows.append(chromium.new_context(base_url=origin, locale=locale, viewport=size))
        page = windows[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append("A customer's text ran as a script."))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        if user:
            page.goto("/admin/")
            page.fill("[name=username]", user.username)
            page.fill("[name=password]", PASSWORD)
            page.click(".button.primary")
        return page

    yield browse
    for window in windows:
        window.close()
    assert not faults

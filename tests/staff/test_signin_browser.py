"""Signing in, on a phone. Only a browser enforces the content security policy."""

import pytest

from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tests.staff.signing_in import app_code
from tests.staff.test_browser import press, shows


@pytest.mark.slow
def test_someone_invited_comes_by_the_provider_and_sets_up_a_required_factor(
    chromium, origin, sign_in, provider
):
    link = sign_in().post("/admin/members/add/", {"role": "viewer"}).context["secret"]
    change_settings(require_second_factor=True, actor=OPERATOR)

    with chromium.new_context(base_url=origin, viewport={"width": 390, "height": 800}) as window:
        page = window.new_page()
        page.goto(link.removeprefix("http://localhost"))
        press(page, "Continue with North ID")
        page.get_by_text("Allow").click()
        press(page, f"Join as {provider.person['preferred_username']}")

        shows(page, "requires a second factor")
        assert page.get_by_alt_text("QR code").evaluate("image => image.naturalWidth > 0")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.fill("[name=code]", app_code(page.inner_text("#secret")))
        press(page, "Turn it on")
        recovery = page.locator("#codes li").first.inner_text()
        press(page, "I have saved them")
        shows(page, "Dashboard")

        window.clear_cookies()
        page.goto("/admin/customers/")
        press(page, "Continue with North ID")
        page.get_by_text("Allow").click()
        page.fill("[name=code]", recovery)
        press(page, "Sign in")
        shows(page, "No customers yet")

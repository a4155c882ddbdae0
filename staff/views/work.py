"""Listing background work that has failed, and running it again."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from staff.access import ADMINS, MEMBERS
from staff.failures import failures
from staff.pages import FormPage, Page
from staff.site import site
from tenants import background


@site.page("work/", "failed_work", MEMBERS)
class FailedWork(Page):
    template_name = "staff/work.html"
    title = _("Failed work")
    lead = _("Nothing that was said is lost. Mend the cause first, and then retry.")

    def details(self) -> dict[str, Any]:
        return {"failures": failures(), "may_retry": background.backlog().failed}


@site.page("retry/", "retry", ADMINS)
class Retry(FormPage):
    title = submit = _("Retry failed work")
    lead = FailedWork.lead

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if background.backlog().failed:
            background.retry_failed(actor=self.actor)
        return self.report(_("The failed work will be tried again."), reverse("admin:failed_work"))

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from staff.access import ADMINS
from staff.columns import column, time_column
from staff.lists import ListAdmin, listing
from staff.pages import ActionPage, Button, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import in_words, to_the_minute, who
from tenants import members
from tenants.models import AuditEvent, Membership, Role


@listing(Membership, "members/", ADMINS)
class Members(ListAdmin):
    change_list_template = "staff/members.html"
    buttons = [Button(_("Invite someone"), "tenants_membership_add", style="primary")]
    ordering = ["user__username"]
    list_select_related = ["user"]
    list_display = [
        column(_("account"), str, "user.username"),
        "role",
        time_column(_("joined"), "created_at"),
    ]

    def invitations(self) -> list[tuple[AuditEvent, datetime]]:
        """The open ones, each with its end."""
        latest = members.open_invitations().order_by("-created_at")
        return [(each, each.created_at + members.INVITATION_LIFE) for each in latest]


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=[(role.value, role.label) for role in Membership.ROLES],
        initial=Role.VIEWER,
        help_text=_(
            "A tenant admin manages memories, documents, policy, keys and members. Compliance "
            "handles deletion requests, holds, exports and the audit trail. A viewer only reads."
        ),
    )


@site.page("members/add/", "tenants_membership_add", ADMINS)
class Invite(FormPage):
    model: Any = Membership
    form_class = RoleForm
    title = _("Invite someone")
    lead = _("You get a link to send. Whoever opens it signs in, or makes an account, and joins.")
    submit = _("Make the link")

    def form_valid(self, form: forms.Form) -> HttpResponse:
        token = members.invite(form.cleaned_data["role"], by=self.request.user, actor=self.actor)
        url = self.request.build_absolute_uri(reverse("admin:join", args=[token]))
        note = _("Send this link to one person. It works once, within %(days)d days.")
        return self.reveal(url, note % {"days": members.INVITATION_LIFE.days})


@site.page("invitations/<uuid:id>/withdraw/", "tenants_membership_withdraw", ADMINS)
class Withdraw(ActionPage):
    model = AuditEvent
    parent = Button(_("Members"), "tenants_membership_changelist")
    action = staticmethod(members.withdraw)
    title = submit = _("Withdraw")
    lead = _("The link of this invitation stops working.")

    def get_queryset(self) -> QuerySet[AuditEvent]:
        return AuditEvent.objects.filter(action="member.invited")

    def quoted(self) -> list[str]:
        sent = f"{who(self.row.actor)} · {to_the_minute(self.row.created_at)}"
        return [f"{in_words(self.row.details['role'])} · {sent}"]


class MemberPage(ActionPage):
    model = Membership

    def get_success_url(self) -> str:
        """Those who have changed their own role may no longer see the list."""
        return reverse("admin:index") if self.row.user == self.request.user else url_of(Membership)


@site.page("members/<uuid:id>/", "tenants_membership_change", ADMINS)
class ChangeRole(MemberPage):
    form_class = RoleForm
    action = staticmethod(members.change_role)

    def heading(self) -> str:
        return self.row.user.username

    def buttons(self) -> list[Button]:
        return [Button(_("Remove"), "tenants_membership_remove", self.row.id, style="danger")]

    def get_initial(self) -> dict[str, Any]:
        return {"role": self.row.role}


@site.page("members/<uuid:id>/remove/", "tenants_membership_remove", ADMINS)
class RemoveMember(MemberPage):
    action = staticmethod(members.remove_member)
    title = submit = _("Remove")
    lead = _("They lose access to this tenant at once. Their account stays.")
    dangerous = True

    def quoted(self) -> list[str]:
        return [self.row.user.username]

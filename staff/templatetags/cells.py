"""How values are shown, in templates and in the columns of lists."""

from datetime import datetime

from django import template
from django.db.models import Model
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from compliance.models import DeletionRequest, PersonRecord, Stage
from conversations.models import Message
from memory.models import Memory, Status
from staff.pages import url_of
from staff.wording import WORDS
from tenants.models import EndUser

register = template.Library()
register.filter("url", url_of)

CELL_LENGTH = 160
_TONES: dict[str, str] = {
    Status.ACTIVE: "success",
    Stage.COMPLETED: "success",
    Stage.PENDING: "warning",
}


@register.filter
def when(moment: datetime | None) -> str:
    if moment is None:
        return "–"
    return format_html('<time class="nowrap">{}</time>', f"{timezone.localtime(moment):%F %R}")


@register.filter
def in_words(name: str) -> str:
    return str(WORDS.get(name) or name.replace("_", " ").replace(".", " ").capitalize())


@register.filter
def who(actor: str) -> str:
    kind, colon, name = actor.partition(":")
    if kind == "key":
        return _("API key %(prefix)s…") % {"prefix": name}
    return name if colon else in_words(actor)


def shorten(text: StrOrPromise) -> str:
    return Truncator(str(text)).chars(CELL_LENGTH)


def link_to(url: str, text: StrOrPromise) -> str:
    return format_html('<a class="link" href="{}">{}</a>', url, shorten(text))


@register.filter
def link(row: Model, text: StrOrPromise) -> str:
    return link_to(url_of(row), text)


@register.filter
def person(record: PersonRecord) -> str:
    """A closed request keeps no id, only a hash of it."""
    return record.user_id or _("Id not kept (%(hash)s)") % {"hash": record.person_hash[:8]}


@register.filter
def owner(customer: EndUser | None) -> str:
    return link(customer, customer.external_id) if customer else _("All customers")


@register.filter
def badge(label: StrOrPromise, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.filter
def status(row: Memory | DeletionRequest) -> str:
    state = Status(row.current_status) if isinstance(row, Memory) else Stage(row.status)
    shown = badge(state.label, _TONES.get(state, ""))
    if isinstance(row, DeletionRequest) and row.overdue:
        return format_html("{} {}", shown, badge(_("Overdue"), "danger"))
    return shown


@register.filter
def source(message: Message) -> str:
    """The address of a message in its transcript, with a few before it."""
    start = max(1, message.position - 10)
    return f"{url_of(message.session)}?from={start}#message-{message.position}"

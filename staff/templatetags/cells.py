"""How values are shown, in templates and in the columns of lists."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from urllib.parse import urlsplit
from uuid import UUID

from django import template
from django.db.models import Model
from django.http import HttpRequest
from django.urls import resolve
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from compliance.models import DeletionRequest, PersonRecord, Stage
from conversations.models import Message, Session
from memory.models import Memory, Status
from recall.lines import Line
from staff.customer_ids import current_user_id
from staff.pages import url_of
from staff.reasons import in_translation
from staff.site import site
from staff.wording import WORDS
from tenants.audit import SYSTEM
from tenants.models import EndUser

register = template.Library()
register.filter("url", url_of)
register.filter(in_translation)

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
    return format_html('<time class="nowrap">{}</time>', to_the_minute(moment))


def to_the_minute(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%F %R}"


@register.filter
def in_words(name: str) -> str:
    return str(WORDS.get(name) or name.replace("_", " ").replace(".", " ").capitalize())


@register.filter
def who(actor: str) -> str:
    kind, colon, name = actor.partition(":")
    if kind == "key":
        return _("API key %(prefix)s…") % {"prefix": name}
    if actor == SYSTEM:
        return _("Jide, by itself")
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
    """A closed request keeps only a hash of the id, but its customer may still be there."""
    if not record.user_id and not hasattr(record, "named"):
        record = type(record).objects.annotate(named=current_user_id()).get(id=record.id)
    named = record.user_id or vars(record)["named"]
    return named or _("Id not kept (%(hash)s)") % {"hash": record.person_hash[:8]}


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
def found_nobody(request: DeletionRequest) -> bool:
    """Whether it has been carried out on an id of which nothing was ever held."""
    return bool(request.erased_at) and not (request.known or any(request.counts.values()))


@register.filter
def opens_for(url: str, request: HttpRequest) -> bool:
    return site.allows(request, resolve(urlsplit(url).path).url_name or "")


@register.filter
def source(message: Message) -> str:
    """The address of a message in its transcript, with a few before it."""
    start = max(1, message.position - 10)
    return f"{url_of(Session(message.session_id))}?from={start}#message-{message.position}"


def sources_of(shown: Iterable[object]) -> dict[UUID, str]:
    """For `source_in`: the address of each message that one of these lines quotes."""
    lines = (line for line in shown if isinstance(line, Line) and not line.memory)
    ids = [line.message_id for line in lines if line.message_id]
    return {m.id: source(m) for m in Message.objects.filter(id__in=ids).only("session", "position")}


@register.filter
def source_in(line: Line, sources: Mapping[UUID | None, str]) -> str:
    return url_of(Memory(line.memory.id)) if line.memory else sources.get(line.message_id, "")


@register.filter
def speaker(line: Line) -> str:
    name, promised, _how = line.name.partition(" promised")
    said_by = in_words(line.role) + name
    return _("%(speaker)s promised") % {"speaker": said_by} if promised else said_by

"""Every page of the admin, for a tenant with a hundred times the rows of another.

The pages are found from the URL patterns, so a new one is timed or else stops the run.
"""

import secrets
import statistics
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Model
from django.test import Client
from django.urls import reverse

from benchmarks.admin_rows import BIG, fill
from benchmarks.bench import Bench, timed
from benchmarks.report import Figure
from compliance.actions import approve_request, file_request
from compliance.linking import link_ids
from compliance.models import Import, LegalHold
from conversations.models import Session
from documents.models import Document
from memory.models import Alias, Conflict, Memory, Triple
from runtime.evaluation.errors import EvaluationError
from staff.urls import urlpatterns
from tenants.audit import OPERATOR
from tenants.members import add_member, invite, open_invitations
from tenants.models import ApiKey, LinkedId, Membership, Role
from tenants.operator_keys import create_operator_key
from tenants.scope import current_tenant, tenant_scope
from webhooks.models import Webhook

# These only lead on, or need a second factor, a provider or a model. None reads customers' rows.
NOT_TIMED = {
    *("switch", "logout", "language", "model_test", "model_remove"),
    *("factor_code", "factor_codes", "factor_remove"),
    *("oidc_start", "oidc_callback", "oidc_connect", "oidc_disconnect"),
}
PUBLIC = {"login", "join"}
FILTERS = [
    *(f"memories/?{each}" for each in ("type=intent", "status=archived", "status=expired", "p=20")),
    *(f"{page}/?customer={BIG}" for page in ("memories", "triples", "conversations", "audit")),
    *(f"{page}/?customer=0" for page in ("memories", "aliases", "conflicts")),
    *(f"{page}/?customer=gone-1" for page in ("requests", "holds", "receipts")),
    *(f"audit/?{each}" for each in ("action=hold.placed", "account=nobody", "until=2020-01-01")),
    "requests/?status=all",
]
SEARCHES = [  # For a word that most rows have, and for one that none has, which reads them all.
    *(f"{page}/?q=neighbour" for page in ("memories", "aliases")),
    *(f"{page}/?q=zebra" for page in ("memories", "triples", "aliases", "customers", "documents")),
    "customers/ids/?q=zebra",
    f"memories/?q=parcel&customer={BIG}",
]
WARM_UP, LOADS = 12, 7  # Postgres settles on a plan only after several runs of a statement.
SECONDS_A_PAGE = 2  # A slow page is loaded fewer times.
SLOWEST = 6


class Visit(NamedTuple):
    path: str
    form: dict[str, object] | None = None  # To post.
    signed_in: bool = True


def pages(bench: Bench) -> Iterator[Figure]:
    few, many = bench.size(2_000), bench.size(200_000)
    small, large = _time_all(bench, few), _time_all(bench, many)
    ranked = sorted(large, key=large.__getitem__, reverse=True)
    for name in ranked:
        print(f"{name:50} {small[name]:8.1f} ms {large[name]:8.1f} ms", file=sys.stderr)

    def figures(title: str, names: list[str]) -> Iterator[Figure]:
        yield Figure(f"Admin, {title}, {many:,} memories", max(large[n] for n in names), "ms")
        growth = max(large[name] / small[name] for name in names)
        yield Figure(f"Admin, {title}, over {few:,} memories", growth, "×")

    for name in ranked[:SLOWEST]:
        yield from figures(name, [name])
    yield from figures(f"worst of the other {len(ranked) - SLOWEST}", ranked[SLOWEST:])
    yield from figures("dashboard", ["/admin/"])
    lists = [reverse(f"admin:{name}") for name in _routes() if name.endswith("changelist")]
    yield from figures("worst list", [*lists, *(f"/admin/{each}" for each in FILTERS)])


def _time_all(bench: Bench, memories: int) -> dict[str, float]:
    tenant, browser = bench.tenant(), Client()
    user = User.objects.create_superuser(tenant.name)
    browser.force_login(user)
    with tenant_scope(tenant):
        add_member(user, Role.ADMIN, actor=OPERATOR)
        fill(bot := bench.client(tenant), memories)
        approve_request(erased := file_request("erased", actor=OPERATOR)[0], actor=OPERATOR)
        bot.settle()
        visits = _visits(user, erased)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    session = browser.session.session_key
    return {name: _time(bench, session, visit) for name, visit in visits.items()}


def _routes() -> dict[str, str]:
    routes = urlpatterns[0].url_patterns
    return {
        route.name: f"/admin/{route.pattern}" for route in routes if route.name not in NOT_TIMED
    }


def _visits(user: User, erased: Model) -> dict[str, Visit]:
    """Each address by its pattern, with the biggest row that it can show."""
    customer = link_ids("visitor", into=BIG, actor=OPERATOR)
    token = invite(Role.VIEWER, by=user, actor=OPERATOR)
    rows = {
        "customers": customer,
        "conversations": Session.objects.get(external_id=BIG),
        "memories": Memory.objects.get(subject=BIG),
        "documents": Document.objects.get(external_id=BIG),
        "requests": file_request(BIG, actor=OPERATOR)[0],
        "conflicts": Conflict.objects.all()[0],
        "triples": Triple.objects.all()[0],
        "aliases": Alias.objects.all()[0],
        "holds": LegalHold.objects.all()[0],
        "keys": ApiKey.objects.get(),
        "members": Membership.objects.get(),
        "imports": Import.objects.create(kind="triples", count=1),
        "invitations": open_invitations()[0],
        "links": LinkedId.objects.get(external_id="visitor"),
        "webhooks": Webhook.objects.create(url="https://crm.example/hook", events=[]),
        "tenants": current_tenant(),
        "operator-keys": create_operator_key(actor=OPERATOR)[0],
    }
    visits = {}
    for name, pattern in _routes().items():
        arguments = [token] if name == "join" else []
        if "<uuid:" in pattern:
            arguments = [(erased if name.endswith("receipt") else rows[pattern.split("/")[2]]).pk]
        path = reverse(f"admin:{name}", args=arguments)
        visits[pattern.replace("<uuid:id>", "ID")] = Visit(path, signed_in=name not in PUBLIC)
    asked = {"customer": BIG, "conversation": BIG, "question": "My parcel?", "max_tokens": 2000}
    policy = {"fact_days": 10, "archive_idle_days": 10, "archive_below_importance": 0.6}
    return visits | {
        **{f"/admin/{each}": Visit(f"/admin/{each}") for each in (*FILTERS, *SEARCHES)},
        "the playground's answer": Visit(f"/admin/playground/?{urlencode(asked)}"),
        "a policy's preview": Visit("/admin/retention/", policy),
        "a customer's export": Visit(f"/admin/customers/{customer.id}/export/", {"go": 1}),
    }


def _time(bench: Bench, session: str | None, visit: Visit) -> float:
    """The median, in milliseconds."""
    token, opener = secrets.token_hex(16), build_opener(ProxyHandler({}))
    cookies = f"csrftoken={token}; sessionid={session if visit.signed_in else ''}"
    body = urlencode(visit.form).encode() if visit.form else None
    request = Request(
        bench.server.url + visit.path, body, {"Cookie": cookies, "X-CSRFToken": token}
    )

    def load() -> None:
        with opener.open(request) as reply:
            if b'class="errorlist"' in reply.read() or reply.url != request.full_url:
                raise EvaluationError(f"{visit.path} was refused, so its time says nothing.")

    times: list[float] = []
    loads, deadline = 2 if bench.quick else WARM_UP + LOADS, time.monotonic() + SECONDS_A_PAGE
    while len(times) < loads and time.monotonic() < deadline:
        times += timed(load, [()])
    return statistics.median(times[-LOADS:])

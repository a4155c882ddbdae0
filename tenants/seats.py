"""Keeping one tenant's long requests, which wait for a model or a reader, to a share of threads."""

import threading
from uuid import UUID

from django.conf import settings
from rest_framework.exceptions import Throttled

from tenants.scope import current_tenant
from tenants.visits import Visit, current_visit

SHARE_OF_THREADS = 0.75

_seated: dict[Visit, UUID] = {}
_lock = threading.Lock()


def take_seat() -> None:
    """Let this request keep its thread for long, or raise `Throttled`."""
    if (visit := current_visit.get()) is None:  # The worker has its own limit.
        return
    with _lock:
        if visit in _seated:
            return
        seats = max(int(settings.WEB_THREADS * SHARE_OF_THREADS), 1)
        if not has_room(list(_seated.values()), seats):
            raise Throttled(1, "Too many calls to the model, or downloads, are under way.")
        _seated[visit] = current_tenant().id
    visit.at_the_end.callback(_leave, visit)


def has_room(holders: list[UUID], seats: int) -> bool:
    """A tenant may hold twice as many seats as are still free, so it leaves some for the next."""
    return holders.count(current_tenant().id) < 2 * (seats - len(holders))


def _leave(visit: Visit) -> None:
    with _lock:
        del _seated[visit]

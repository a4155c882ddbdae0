"""Threads apart from the worker's, for work that waits on a server that a tenant has named.

However slow that server is, it fills only its own lane.
"""

import logging
import threading
from collections.abc import Callable
from uuid import UUID

from django.conf import settings
from django.db import connection

from tenants.scope import current_tenant, tenant_scope
from tenants.seats import has_room

logger = logging.getLogger(__name__)

_busy: list[tuple[UUID, str]] = []  # The tenant and the lane of each thread.
_lock = threading.Lock()


def run_in_lane(
    name: str, work: Callable[[], bool], *, then: Callable[[], None], width: int = 1
) -> None:
    """Start `work`, unless its lane is full: what is turned away is still owed.

    If it returns True, `then` is called once there is room for more.
    """
    tenant = current_tenant()
    lane = (tenant.id, name)
    with _lock:
        holders = [holder for holder, _name in _busy]
        if _busy.count(lane) >= width or not has_room(holders, settings.OUTBOUND_THREADS):
            return
        _busy.append(lane)

    def run() -> None:
        with tenant_scope(tenant):
            try:
                worked = work()
            finally:
                with _lock:
                    _busy.remove(lane)
            if worked:
                then()

    start_thread(run)


def start_thread(job: Callable[[], None]) -> None:
    def run() -> None:
        try:
            job()
        except Exception:  # Python's own report would go round the log's formatter.
            logger.exception("Background work failed, and is still owed.")
        finally:
            connection.close()

    threading.Thread(target=run, daemon=True).start()

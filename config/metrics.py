"""Prometheus metrics. Labels are our own names and ids, never a caller's text."""

import os
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from tenants.background import backlog
from tenants.models import Tenant
from tenants.scope import tenant_scope

REQUESTS = Histogram(
    "jide_request_seconds", "Time until the response begins.", ["method", "route", "status"]
)


class Backlogs(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        work = GaugeMetricFamily("jide_work", "Background work owed.", labels=["tenant", "state"])
        for tenant in Tenant.objects.all():
            with tenant_scope(tenant):
                owed = backlog()
            work.add_metric([str(tenant.id), "pending"], owed.pending)
            work.add_metric([str(tenant.id), "failed"], owed.failed)
        yield work


def render() -> bytes:
    registry = CollectorRegistry()
    registry.register(Backlogs())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUESTS)
    return generate_latest(registry)

"""Each of these modules adds its pages to the site."""

from staff.views import (  # noqa: F401
    accounts,
    conflicts,
    conversations,
    customers,
    dashboard,
    deletions,
    documents,
    graph,
    holds,
    imports,
    keys,
    members,
    memories,
    memory_list,
    playground,
    receipts,
    settings,
    tenants,
    trail,
    work,
)

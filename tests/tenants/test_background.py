from django.db import transaction

from tenants.background import nudge


def test_a_transaction_sends_the_same_nudge_once(tenant, nudges):
    for _ in range(2):
        with transaction.atomic():
            for id in (1, 2, 1, 1):
                nudge("task", id)

    assert [arguments[1] for _, arguments in nudges] == ["1", "2", "1", "2"]


def test_a_rollback_neither_sends_a_nudge_nor_swallows_the_next(tenant, nudges):
    with transaction.atomic():
        with transaction.atomic():
            nudge("dropped")
            nudge("repeated")
            transaction.set_rollback(True)
        nudge("repeated")

    assert [task for task, _ in nudges] == ["repeated"]

from tenants.background import enqueue, register, tenant_task
from tenants.lanes import run_in_lane
from webhooks import deliveries


@tenant_task
def deliver(webhook_id: str) -> None:
    run_in_lane(
        webhook_id,
        lambda: deliveries.take_turn(webhook_id),
        then=lambda: enqueue(deliveries.TASK, webhook_id),
    )


register(
    "webhooks",
    sweep=deliveries.sweep,
    backlog=deliveries.backlog,
    retry=deliveries.retry,
    due=[deliveries.due],
)
register("old_deliveries", sweep=deliveries.clear_old)

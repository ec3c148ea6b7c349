"""The schedule on servers: Celery beat, and a worker of its own for the ticks.

A run waits for its jobs. On a shared queue it could hold the only worker, and wait for ever.
"""

from celery.beat import EmbeddedService, Scheduler

from rumorscope_workers.app import TICK_TASK, app, tick
from rumorscope_workers.worker import consume

QUEUE = "schedule"


def beat(seconds: float) -> int:
    # A tick that has waited out a long run is dropped: another is on its way.
    options = {"queue": QUEUE, "expires": seconds}
    app.conf.beat_schedule = {"tick": {"task": TICK_TASK, "schedule": seconds, "options": options}}
    EmbeddedService(app, thread=True, scheduler_cls=Scheduler).start()
    tick.apply_async(queue=QUEUE)
    return consume(queues=[QUEUE], pool_cls="solo", concurrency=1)

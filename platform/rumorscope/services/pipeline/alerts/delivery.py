"""Sends what waits. Each destination has its own outbox, so one that fails delays and doubles no other."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import sqlalchemy as sa
from filelock import Timeout

from rumorscope.errors import InputError, Unavailable
from rumorscope.services.pipeline.alerts import messages
from rumorscope.services.pipeline.alerts.destinations import Channel, Webhook, destinations_of
from rumorscope.services.pipeline.alerts.listing import with_posts
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import alerts, deliveries, destinations, now

MOST_SINGLY = 5  # more alerts than these reach a chat as one message
PROMPT_RETRIES, LONGEST_PAUSE = 2, 600
PAUSE_PER_SECOND_LOST = 20  # so that a destination that stalls takes a twentieth of the scheduler's time
UNTRIED: Row = {"failures": 0, "error": None, "retry_at": None, "digest_at": None}


def deliver_alerts(workspace: Workspace) -> None:
    """Send the waiting alerts in order, and the digest when it is due. Failures are raised together."""
    if not (targets := destinations_of(workspace.settings)):
        return
    with suppress(Timeout), workspace.lock("delivery").acquire(blocking=False):
        if errors := list(filter(None, _for_each(targets, partial(_deliver, workspace)))):
            raise Unavailable("\n".join(errors))


def send_test(workspace: Workspace) -> list[Row]:
    """Send a test to each `destination`, and give its `error`, if any."""

    def attempt(target: Webhook | Channel) -> str | None:
        try:
            if isinstance(target, Webhook):
                stated = {"id": 0, "created_at": now(), "kind": "test", "dataset": "test"}
                target.send(stated | {"reasons": [], "text": None})
            else:
                target.send(messages.of_test(workspace.settings))
        except Unavailable as error:
            return str(error)
        workspace.sql.execute(destinations.update().filter_by(key=target.key).values(retry_at=None))
        return None

    if not (targets := destinations_of(workspace.settings)):
        raise InputError("Alerts have nowhere to go yet: set RUMORSCOPE_ALERT_URLS or RUMORSCOPE_WEBHOOK_URL")
    errors = _for_each(targets, attempt)
    return [{"destination": one.name, "error": error} for one, error in zip(targets, errors, strict=True)]


def delivery_states(workspace: Workspace) -> list[Row]:
    """List each `destination` with its `waiting` alerts, `since` when they wait, and its last `error`."""
    totals = sa.select(sa.func.count().label("waiting"), sa.func.min(alerts.c.created_at).label("since"))
    return [
        {"destination": target.name, "error": _state(workspace, target)["error"]}
        | workspace.sql.rows(
            totals.join_from(deliveries, alerts).where(deliveries.c.destination == target.key)
        )[0]
        for target in destinations_of(workspace.settings)
    ]


def _for_each(
    targets: list[Webhook | Channel], send: Callable[[Webhook | Channel], str | None]
) -> list[str | None]:
    with ThreadPoolExecutor(len(targets)) as pool:
        return list(pool.map(send, targets))


def _state(workspace: Workspace, target: Webhook | Channel) -> Row:
    return next(
        iter(workspace.sql.rows(destinations.select().filter_by(key=target.key))),
        UNTRIED | {"key": target.key},
    )


def _deliver(workspace: Workspace, target: Webhook | Channel) -> str | None:
    """Return the destination's error, if it is failing."""
    before, began = _state(workspace, target), time.monotonic()
    if before["retry_at"] and before["retry_at"] > now():
        return before["error"]
    try:
        _send_waiting(workspace, target)
        state: Row = before | UNTRIED | {"digest_at": _send_digest(workspace, target, before["digest_at"])}
    except Unavailable as error:
        failures, lost = before["failures"] + 1, int(time.monotonic() - began)
        pause = max(2 ** min(failures, 10) * (failures > PROMPT_RETRIES), PAUSE_PER_SECOND_LOST * lost)
        retry_at = now() + timedelta(seconds=min(pause, LONGEST_PAUSE))
        state = before | {"failures": failures, "error": str(error), "retry_at": retry_at}
    if state != before:
        with workspace.sql.transaction() as connection:
            sql.put(connection, destinations, [state])
    return state["error"]


def _send_waiting(workspace: Workspace, target: Webhook | Channel) -> None:
    def acknowledge(*sent: Row) -> None:
        batches = sql.among(deliveries.c.alert, (alert["id"] for alert in sent))
        workspace.sql.execute(*map(deliveries.delete().filter_by(destination=target.key).where, batches))

    query = alerts.select().join(deliveries).where(deliveries.c.destination == target.key)
    waiting = with_posts(workspace, query.order_by(alerts.c.id))
    if isinstance(target, Channel) and len(waiting) > MOST_SINGLY:
        target.send(messages.of_backlog(workspace.settings, waiting))
        return acknowledge(*waiting)
    for alert in waiting:
        if isinstance(target, Webhook):
            target.send(alert)
        else:
            target.send(messages.of_alert(workspace.settings, alert))
        acknowledge(alert)
    return None


def _send_digest(workspace: Workspace, target: Webhook | Channel, last: datetime | None) -> datetime | None:
    """Send today's digest, once its hour has come. Return when the latest one was due."""
    if (hour := workspace.settings.digest_at) is None or isinstance(target, Webhook):
        return last
    zone = hour.tzinfo or UTC
    due = datetime.combine(now().astimezone(zone).date(), hour, zone)
    if due > now() or (last and last >= due):
        return last
    target.send(messages.digest(workspace))
    return due

"""One alert when a cascade's risk first crosses the threshold, and one for each revival after that."""

import urllib.request
from datetime import datetime
from http.client import HTTPException
from urllib.parse import urlsplit

import orjson
import sqlalchemy as sa

from rumorscope.errors import InputError, Unavailable
from rumorscope.services.review.verdicts import PREDICTION, says_nothing
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import alerts, now, same_cascade, stage_features, verdicts, watched

WEBHOOK_SECONDS = 10
CHECKED = "alerts-checked"  # the fact that holds when the scheduler last came by
FIELDS = ("id", "created_at", "kind", "dataset", "news_id", "risk", "verdict")


def raise_alerts(workspace: Workspace) -> int:
    """Revivals that a cascade had before it was first seen are history, and raise nothing."""
    is_risky = (
        (verdicts.c.risk >= workspace.settings.alert_threshold)
        & (verdicts.c.basis == PREDICTION)
        & ~says_nothing()
    )
    crossed = sa.func.coalesce(is_risky, False) & ~sa.func.coalesce(watched.c.alerted, False)
    revived = sa.func.coalesce(stage_features.c.revivals > watched.c.revivals, False)
    query = (
        sa.select(
            *stage_features.c["dataset", "news_id", "revivals"],
            *verdicts.c["risk", "verdict"],
            watched.c.alerted,
            watched.c.revivals.label("known_revivals"),
            crossed.label("crossed"),
            revived.label("revived"),
        )
        .outerjoin(verdicts, same_cascade(verdicts, stage_features) & verdicts.c.current)
        .outerjoin(watched, same_cascade(watched, stage_features))
        .where(crossed | revived | watched.c.news_id.is_(None))
        .order_by(stage_features.c.dataset, stage_features.c.news_id)
    )
    with workspace.sql.transaction() as connection:
        changed = connection.execute(query).all()
        raised = [
            {"dataset": row.dataset, "news_id": row.news_id, "risk": row.risk, "verdict": row.verdict}
            | {"kind": kind, "awaits_webhook": bool(workspace.settings.webhook_url)}
            for row in changed
            for kind, applies in (("risk", row.crossed), ("revival", row.revived))
            if applies
        ]
        seen = [
            {"dataset": row.dataset, "news_id": row.news_id, "alerted": bool(row.alerted or row.crossed)}
            | {"revivals": max(row.revivals, row.known_revivals or 0)}
            for row in changed
        ]
        for dataset in {row.dataset for row in changed}:
            sql.delete_cascades(
                connection, watched, dataset, (row.news_id for row in changed if row.dataset == dataset)
            )
        sql.insert(connection, watched, seen)
        sql.insert(connection, alerts, raised)
    workspace.set_fact(CHECKED, now().isoformat())
    return len(raised)


def last_checked(workspace: Workspace) -> datetime | None:
    return datetime.fromisoformat(checked) if (checked := workspace.fact(CHECKED)) else None


def list_alerts(workspace: Workspace, limit: int | None = None) -> list[Row]:
    return workspace.sql.rows(sa.select(*alerts.c[FIELDS]).order_by(alerts.c.id.desc()).limit(limit))


def deliver_alerts(workspace: Workspace) -> None:
    """Posts each waiting alert as JSON, in order. After a failure, the rest wait for the next run."""
    if not (url := webhook_url(workspace)):
        return
    for alert in workspace.sql.rows(
        sa.select(*alerts.c[FIELDS]).where(alerts.c.awaits_webhook).order_by(alerts.c.id)
    ):
        # Chat services show `text`. It holds nothing that a poster wrote, not even the id.
        text = f"Rumorscope: {alert['kind']} alert {alert['id']} in {alert['dataset']}"
        request = urllib.request.Request(
            url, orjson.dumps(alert | {"text": text}), {"Content-Type": "application/json"}
        )
        try:
            urllib.request.build_opener(_NoRedirects).open(request, timeout=WEBHOOK_SECONDS).close()
        except (OSError, HTTPException, ValueError) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__  # the others quote the URL
            raise Unavailable(
                f"The webhook at {urlsplit(url).hostname} did not take an alert: {cause}"
            ) from None
        workspace.sql.execute(alerts.update().filter_by(id=alert["id"]).values(awaits_webhook=False))


def webhook_url(workspace: Workspace) -> str | None:
    if not workspace.settings.webhook_url:
        return None
    url = workspace.settings.webhook_url.get_secret_value()
    if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
        raise InputError(
            "RUMORSCOPE_WEBHOOK_URL must start with http:// or https://, and hold no USER:PASSWORD@"
        )
    return url


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and the alert would count as sent."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None

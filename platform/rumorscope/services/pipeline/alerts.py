"""Alerts: a false claim is back, a disputed one is growing fast, a risk is high, or a cascade revives."""

import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from http.client import HTTPException
from urllib.parse import urlsplit

import orjson
import sqlalchemy as sa

from rumorscope.decisions import UNCLEAR, meaning_of
from rumorscope.errors import InputError, Unavailable
from rumorscope.services.review.ranked import Ranked, ranked_rows, summaries
from rumorscope.services.review.verdicts import PREDICTION
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import alerts, now, rankings, stage_features, watched

FAST_GROWTH = 20  # responses in the last hour
WEBHOOK_SECONDS = 10
CHECKED, THRESHOLD = "alerts-checked", "alert threshold"  # facts, of the scheduler's last run
FIELDS = ("id", "created_at", "kind", "dataset", "news_id", "risk", "verdict")


def raise_alerts(workspace: Workspace) -> int:
    """Create the alerts of the cascades that were ranked anew since the last call, and count them."""
    threshold = workspace.settings.alert_threshold
    is_same_threshold = workspace.fact(THRESHOLD) == str(threshold)
    unwatched = (
        rankings.update().where(rankings.c.watched == sa.false()) if is_same_threshold else rankings.update()
    )
    with workspace.sql.transaction() as connection:
        changed = defaultdict(list)
        for dataset, news_id in connection.execute(
            unwatched.values(watched=True).returning(rankings.c.dataset, rankings.c.news_id)
        ).all():
            changed[dataset].append(news_id)
        raised = [
            alert | {"awaits_webhook": bool(workspace.settings.webhook_url)}
            for dataset in sorted(changed)
            for alert in _new_alerts(connection, dataset, changed[dataset], threshold)
        ]
        sql.insert(connection, alerts, raised)
    if not is_same_threshold:
        workspace.set_fact(THRESHOLD, str(threshold))
    workspace.set_fact(CHECKED, now().isoformat())
    return len(raised)


def _new_alerts(
    connection: sa.Connection, dataset: str, news_ids: list[str], threshold: float
) -> Iterator[Row]:
    """The most urgent last, so that a list of the newest begins with it."""
    earlier = {
        (row["news_id"], row["kind"]) for row in sql.select_cascades(connection, alerts, dataset, news_ids)
    }
    revived = _revived(connection, dataset, news_ids)
    for row in sorted(
        ranked_rows(connection, dataset, news_ids), key=lambda row: (row["priority"], row["id"])
    ):
        kinds = [kind for kind in _kinds(row, threshold) if (row["id"], kind) not in earlier]
        for kind in kinds + ["revival"] * (row["id"] in revived):
            yield {
                "dataset": dataset,
                "news_id": row["id"],
                "kind": kind,
                "risk": row["risk"],
                "verdict": row["verdict"],
            }


def _kinds(row: Ranked, threshold: float) -> list[str]:
    """Those that a cascade raises at most once. One that the desk has decided raises none."""
    if meaning_of(row["decision"] or UNCLEAR) != UNCLEAR:
        return []
    applies = {
        "repeat": row["flag"] == "repeat",
        "disputed": row["flag"] == "disputed" and row["last_hour"] >= FAST_GROWTH,
        "risk": row["basis"] == PREDICTION and row["risk"] is not None and row["risk"] >= threshold,
    }
    return [kind for kind in applies if applies[kind]]


def _revived(connection: sa.Connection, dataset: str, news_ids: list[str]) -> set[str]:
    """Note each cascade's revivals, and name those with a new one since it was first seen."""
    seen, current = (
        {row["news_id"]: row["revivals"] for row in sql.select_cascades(connection, table, dataset, news_ids)}
        for table in (watched, stage_features)
    )
    more = {news_id: count for news_id, count in current.items() if count > seen.get(news_id, -1)}
    sql.delete_cascades(connection, watched, dataset, more)
    sql.insert(
        connection, watched, [{"dataset": dataset, "news_id": one, "revivals": more[one]} for one in more]
    )
    return more.keys() & seen.keys()


def last_checked(workspace: Workspace) -> datetime | None:
    return datetime.fromisoformat(checked) if (checked := workspace.fact(CHECKED)) else None


def list_alerts(workspace: Workspace, limit: int | None = None) -> list[Row]:
    """The newest first, each with its post's `text`, `priority`, `flag` and `reasons` as they are now."""
    return _with_posts(workspace, sa.select(*alerts.c[FIELDS]).order_by(alerts.c.id.desc()).limit(limit))


def _with_posts(workspace: Workspace, query: sa.Select) -> list[Row]:
    """Join the alerts to their posts. An alert keeps no copy of people's words, which erasure would miss."""
    rows = workspace.sql.rows(query)
    keys = [(row["dataset"], row["news_id"]) for row in rows]
    posts = {
        (post["dataset"], post["id"]): {
            "text": post["text"],
            "priority": post["priority"],
            "flag": post["flag"],
            "reasons": post["reasons"],
        }
        for post in summaries(workspace, keys)
    }
    gone: Row = {"text": None, "priority": None, "flag": None, "reasons": []}
    return [row | posts.get(key, gone) for row, key in zip(rows, keys, strict=True)]


def deliver_alerts(workspace: Workspace) -> None:
    """Posts each waiting alert as JSON, in order. After a failure, the rest wait for the next run."""
    if not (url := webhook_url(workspace)):
        return
    waiting = sa.select(*alerts.c[FIELDS]).where(alerts.c.awaits_webhook == sa.true()).order_by(alerts.c.id)
    for alert in _with_posts(workspace, waiting):
        # Chat services show `text`, and would act on mentions and markup in it. So the post has its own key.
        text = f"Rumorscope: {alert['kind']} alert {alert['id']} in {alert['dataset']}"
        body = orjson.dumps(alert | {"text": text, "post": alert["text"]})
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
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

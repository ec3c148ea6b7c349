"""Which posts call for an alert: a false claim is back, a disputed one is growing fast, and so on."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from rumorscope.decisions import FALSE, UNCLEAR, finding_of, meaning_of
from rumorscope.folding import words_of
from rumorscope.services.pipeline.alerts.destinations import destinations_of
from rumorscope.services.pipeline.alerts.episodes import REVIVAL, WORD, Cause, first_of_each_story
from rumorscope.services.review.ranked import Ranked, ranked_rows
from rumorscope.services.review.verdicts import PREDICTION
from rumorscope.services.workspace import Workspace
from rumorscope.settings import Settings
from rumorscope.store import sql
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import (
    alerts,
    deliveries,
    now,
    rankings,
    search_words,
    stage_features,
    watched,
)

FAST_GROWTH = 20  # responses in the last hour
DESTINATIONS_LAST_SECONDS = 86_400  # so that alerts do not pile up for an address that was removed
# Facts, of the scheduler's last run.
CHECKED, THRESHOLD, DESTINATIONS = "alerts-checked", "alert threshold", "alert destinations"


def raise_alerts(workspace: Workspace) -> int:
    """Create the alerts of the cascades that were ranked anew since the last call, and count them."""
    settings = workspace.settings
    with workspace.sql.exclusive() as connection:
        keys = _destination_keys(connection, settings)
        unwatched = rankings.update().values(watched=True).returning(*rankings.c[sql.CASCADE])
        if sql.fact(connection, THRESHOLD) == str(settings.alert_threshold):
            unwatched = unwatched.where(rankings.c.watched == sa.false())
        changed = defaultdict(list)
        for dataset, news_id in connection.execute(unwatched).all():
            changed[dataset].append(news_id)
        causes = [one for name in changed for one in _causes(connection, settings, name, changed[name])]
        raised = first_of_each_story(connection, causes)
        # The most urgent last, so that a list of the newest begins with it.
        for cause in sorted(raised, key=lambda cause: (cause.post["priority"], cause.post["id"])):
            alert = connection.scalar(alerts.insert().returning(alerts.c.id), _row(cause))
            sql.insert(connection, deliveries, [{"destination": key, "alert": alert} for key in keys])
        sql.set_fact(connection, THRESHOLD, str(settings.alert_threshold))
        sql.set_fact(connection, CHECKED, now().isoformat())
    return len(raised)


def last_checked(workspace: Workspace) -> datetime | None:
    return datetime.fromisoformat(checked) if (checked := workspace.fact(CHECKED)) else None


def _destination_keys(connection: sa.Connection, settings: Settings) -> list[str]:
    """Return those of this process's destinations or, as on a worker that has none, of the scheduler's."""
    if keys := [destination.key for destination in destinations_of(settings)]:
        sql.set_fact(connection, DESTINATIONS, json.dumps([now().timestamp(), keys]))
        return keys
    noted_at, keys = json.loads(sql.fact(connection, DESTINATIONS) or "[0, []]")
    return keys if now().timestamp() - noted_at < DESTINATIONS_LAST_SECONDS else []


def _row(cause: Cause) -> Row:
    post = cause.post
    row = {"dataset": post["dataset"], "news_id": post["id"], "kind": cause.kind, "word": cause.word}
    return row | {"risk": post["risk"], "verdict": post["verdict"]}


def _causes(
    connection: sa.Connection, settings: Settings, dataset: str, news_ids: list[str]
) -> Iterator[Cause]:
    """A post gives cause for one alert, apart from its revivals and a watched word before it."""
    earlier = defaultdict(set)
    for row in sql.select_cascades(connection, alerts, dataset, news_ids, alerts.c.kind != REVIVAL):
        earlier[row["news_id"]].add(row["kind"])
    revived = _revived(connection, dataset, news_ids)
    words = _watched_words(connection, settings, dataset, news_ids)
    for post in ranked_rows(connection, dataset, news_ids):
        news_id, is_open = post["id"], meaning_of(post["decision"] or UNCLEAR) == UNCLEAR
        if is_open and earlier[news_id] <= {WORD} and (kind := _kind(post, settings.alert_threshold)):
            yield Cause(kind, post)
        elif is_open and not earlier[news_id] and news_id in words:
            yield Cause(WORD, post, words[news_id])
        if news_id in revived:
            yield Cause(REVIVAL, post)


def _kind(post: Ranked, threshold: float) -> str | None:
    if inherited := post["inherited_decision"]:
        return "repeat" if finding_of(inherited) == FALSE else None
    if post["flag"] == "repeat":
        return "repeat"
    if post["flag"] == "disputed" and post["last_hour"] >= FAST_GROWTH:
        return "disputed"
    is_risky = post["basis"] == PREDICTION and post["risk"] is not None and post["risk"] >= threshold
    return "risk" if is_risky else None


def _watched_words(
    connection: sa.Connection, settings: Settings, dataset: str, news_ids: list[str]
) -> dict[str, str]:
    """Return a watched word or phrase of each post that has one, whatever its case and accents."""
    phrases = {
        f" {' '.join(words)} ": word.strip()
        for word in settings.alert_words.split(",")
        if (words := words_of(word))
    }
    return {
        row["news_id"]: word
        for row in sql.select_cascades(connection, search_words, dataset, news_ids if phrases else ())
        for phrase, word in phrases.items()
        if phrase in f" {row['words']} "
    }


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

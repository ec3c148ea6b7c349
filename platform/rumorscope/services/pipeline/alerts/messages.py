"""What a chat or a mailbox is told."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

import sqlalchemy as sa

from rumorscope.phrases import counted, shortened
from rumorscope.services.review.ranked import Filters, count, ranked_cascades
from rumorscope.services.workspace import Workspace
from rumorscope.settings import Settings
from rumorscope.store.sql.tables import alerts, now

HEADLINES = {
    "repeat": "A claim found false is back",
    "disputed": "A disputed claim is growing fast",
    "risk": "A detector finds a post risky",
    "revival": "An old post is spreading again",
    "word": "A post has a watched word",
}
LOCAL_DASHBOARD = "http://127.0.0.1:8050"
MOST_REASONS, MOST_LISTED, LONGEST_REASON, LONGEST_LISTED = 3, 5, 300, 120
READ_FOR_A_DIGEST = 200

# Chat services differ in how they escape, and some cannot. So what would be a mention, markup or a link,
# which they would open for a preview, gets a character that only looks the same.
LOOKALIKES = str.maketrans("@<>[]*~|`\\", "＠‹›［］∗∼∣ˋ⧵")
LOOKALIKES_IN_PLACE = {
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]": "",
    r"(?<![^\W_])_|_(?![^\W_])": "＿",
    r"(?<=\w)\.(?=[^\W\d_]{2})": "․",
    r":(?=//)": "꞉",
    r"&(?=#?\w+;)": "＆",
}


class Message(NamedTuple):
    title: str
    lines: list[tuple[str, str | None]]  # each with its link, if any


def inert(text: str, longest: int) -> str:
    """Return other people's words as one line that mentions nobody, and holds no markup and no link."""
    text = shortened(" ".join(text.split()), longest)
    for pattern, lookalike in LOOKALIKES_IN_PLACE.items():
        text = re.sub(pattern, lookalike, text)
    return text.translate(LOOKALIKES)


def of_alert(settings: Settings, alert: Mapping[str, Any]) -> Message:
    reasons = [one["summary"].removesuffix(one.get("url", "")) for one in alert["reasons"][:MOST_REASONS]]
    lines = [_quoted(alert, LONGEST_REASON), *(f"• {inert(one, LONGEST_REASON)}" for one in reasons)]
    opening = ("Open it", _link(settings, alert, alert["news_id"]))
    return Message(HEADLINES[alert["kind"]], [*((line, None) for line in lines), opening])


def of_backlog(settings: Settings, waiting: Sequence[Mapping[str, Any]]) -> Message:
    """Name the most urgent of many alerts, in the place of a message for each."""
    urgent = sorted(waiting, key=lambda alert: -(alert["priority"] or 0))[:MOST_LISTED]
    lines = [
        (f"{HEADLINES[one['kind']]}: {_quoted(one, LONGEST_LISTED)}", _link(settings, one, one["news_id"]))
        for one in urgent
    ]
    return Message(counted(len(waiting), "new alert"), [*lines, ("See all", _address(settings, "/alerts"))])


def digest(workspace: Workspace) -> Message:
    """Sum up the last day, with the undecided stories that most need checking."""
    settings, since = workspace.settings, now() - timedelta(days=1)
    (raised,) = workspace.sql.values(sa.select(sa.func.count()).where(alerts.c.created_at > since))
    changed = counted(count(workspace, Filters(since=since)), "post")
    leading: dict[object, Any] = {}
    for post in ranked_cascades(workspace, Filters(since=since, status="open"), READ_FOR_A_DIGEST):
        if post["flag"] in ("repeat", "disputed", "claim") and not post["inherited_decision"]:
            leading.setdefault(post["story"] or post["id"], post)
    lines = [
        (f"{post['flag'].capitalize()}: {_quoted(post, LONGEST_LISTED)}", _link(settings, post, post["id"]))
        for post in list(leading.values())[:MOST_LISTED]
    ]
    summary = f"In the last day {changed} came or grew, with {counted(raised, 'alert')}."
    summary += " To check first:" if lines else " No new claim waits for a check."
    return Message("The day in Rumorscope", [(summary, None), *lines, ("See all", _address(settings, "/"))])


def of_test(settings: Settings) -> Message:
    return Message("A test from Rumorscope", [("Alerts will arrive here", _address(settings, "/alerts"))])


def _quoted(post: Mapping[str, Any], longest: int) -> str:
    words = f"“{inert(post['text'], longest)}”" if post["text"] else "(no text)"
    return f"{words} (synthetic)" if post["synthetic"] else words


def _link(settings: Settings, post: Mapping[str, Any], news_id: str) -> str:
    if post["story"]:
        return _address(settings, f"/story?id={post['story']}")
    return _address(settings, f"/cascade?{urlencode({'dataset': post['dataset'], 'id': news_id})}")


def _address(settings: Settings, path: str) -> str:
    return (settings.public_url or LOCAL_DASHBOARD).rstrip("/") + path

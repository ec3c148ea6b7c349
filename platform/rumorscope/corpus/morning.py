"""The demo's morning: the invented posts of `morning.toml`, each with a seeded crowd. It has no labels."""

import tomllib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from importlib.resources import files
from math import log
from random import Random
from typing import Any

import polars as pl

Row = dict[str, Any]

DAY = date(2026, 3, 2)
END = datetime.combine(DAY, time(10), UTC)
USUAL_AGE, REPLY_SHARE, NESTED_SHARE = 1500, 0.35, 0.2  # seconds; of the responses; of the reposts
READERS = 3000
COORDINATED = [f"valley-alerts-{number}" for number in range(1, 6)]


@cache
def _script() -> Row:
    return tomllib.loads(files(__package__).joinpath("morning.toml").read_text("utf-8"))


def morning_posts() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the posts and responses of the public platform, and those of the chat platform."""
    public: list[Row] = []
    chat: list[Row] = []
    for group in _script()["groups"]:
        for number, (clock, account, language, size, text) in enumerate(group["posts"], 1):
            root = {
                "id": f"{group['name']}-{number}",
                "parent_id": None,
                "user_id": account.lstrip("#"),
                "time": datetime.combine(DAY, time.fromisoformat(clock), UTC),
                "text": text,
                "language": language,
            }
            is_chat = account.startswith("#")
            responses = _crowd(root, group, size, is_pushed=group.get("pushed", False) and not is_chat)
            (chat if is_chat else public).extend([root, *responses])
    return pl.DataFrame(public), pl.DataFrame(chat)


def morning_fact_checks() -> list[Row]:
    """Return each with its `name`, `claim`, `rating`, `publisher`, `url` and when it was `published`."""
    source = {"publisher": "Valley Checks", "published": DAY.isoformat(), "headline": None}
    return [
        check | source | {"url": f"https://valley-checks.example/{check['name']}"}
        for check in _script()["fact_checks"]
    ]


def _crowd(root: Row, group: Row, size: int, is_pushed: bool) -> Iterator[Row]:
    dice, language, left = Random(root["id"]), root["language"], (END - root["time"]).total_seconds()
    ages = (dice.lognormvariate(log(USUAL_AGE), 1) for _ in range(10 * size))
    moods, own_replies = _script()["crowds"][group["crowd"]], list(group.get("replies", {}).get(language, []))
    reposts: list[str] = []

    def response(name: object, account: str, age: float, parent: str, text: str | None = None) -> Row:
        row = {"id": f"{root['id']}-{name}", "parent_id": parent, "user_id": account, "text": text}
        return row | {"time": root["time"] + timedelta(seconds=round(age)), "language": text and language}

    for number, age in enumerate(sorted([age for age in ages if age < left][:size]), 1):
        account = f"reader-{int(READERS * dice.random() ** 2)}"
        if dice.random() < REPLY_SHARE:
            (mood,) = dice.choices(list(moods), list(moods.values()))
            usual = dice.choice(_script()["replies"][mood][language])
            text = own_replies.pop() if mood == "deny" and own_replies else usual
            yield response(number, account, age, root["id"], text)
        else:
            parent = dice.choice(reposts) if reposts and dice.random() < NESTED_SHARE else root["id"]
            yield (repost := response(number, account, age, parent))
            reposts.append(repost["id"])
    start = dice.uniform(40, 120)
    for place, account in enumerate(COORDINATED if is_pushed else ()):
        yield response(f"p{place}", account, start + 4 * place + dice.random() * 3, root["id"])

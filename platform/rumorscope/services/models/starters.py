"""The models that ship with Rumorscope. `training/starters.py` makes them and their cards."""

import json
from collections.abc import Container
from functools import cache
from pathlib import Path

from rumorscope.store.sql import Row

FOLDER = Path(__file__).parents[2] / "starters"


@cache
def starters() -> list[Row]:
    cards = sorted(FOLDER.glob("*/card.json"))
    return [json.loads(card.read_text("utf-8")) | {"folder": card.parent} for card in cards]


def chinese_starter() -> Row:
    """Return the Chinese starter.

    It alone judges without being named, since it has shown skill on unseen sources.
    """
    return next(card for card in starters() if card["language"] == "zh")


def cautions(names: Container[str | None]) -> list[str]:
    return [f"{card['name']}: {card['caution']}" for card in starters() if card["name"] in names]

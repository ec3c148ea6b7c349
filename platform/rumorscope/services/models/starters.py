"""The models that ship with Rumorscope. `training/starters.py` makes them and their cards."""

import json
from functools import cache
from pathlib import Path

from rumorscope.store.sql import Row

FOLDER = Path(__file__).parents[2] / "starters"


@cache
def starters() -> list[Row]:
    """English first: it also answers for the languages that none knows."""
    cards = sorted(FOLDER.glob("*/card.json"))
    return [json.loads(card.read_text("utf-8")) | {"folder": card.parent} for card in cards]


def cautions(names: set[str]) -> list[str]:
    return [f"{card['name']}: {card['caution']}" for card in starters() if card["name"] in names]

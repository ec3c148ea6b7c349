import pytest

from benchmarks.watches.stand_ins import Bluesky, Mastodon, StandIn
from rumorscope.services.pipeline import collecting
from rumorscope.sources import bluesky as bluesky_client
from rumorscope.sources import jetstream, ledger


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(ledger, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(jetstream, "PAUSE", 0.02)
    monkeypatch.setattr(bluesky_client, "ROUND_SECONDS", 0.05)
    monkeypatch.setattr(collecting, "POLL_SECONDS", 0.03)


@pytest.fixture
def bluesky():
    with Bluesky() as server:
        yield server


@pytest.fixture
def mastodon():
    with Mastodon() as server:
        yield server


@pytest.fixture
def site():
    with StandIn() as server:
        yield server

"""Does it spread the claim, or correct it? On MiDe22 events and model-written claims that were left out."""

from collections.abc import Iterator
from math import nan
from pathlib import Path

from sklearn.metrics import roc_auc_score

from rumorscope.matching.heads import stance_shares
from rumorscope.matching.matcher import match_claims
from training.matching import corpora
from training.matching.corpora import Example
from training.matching.train import encode, pairs_of

KINDS = {
    "asserts": "spread it",
    "denies": "correct it",
    "mentions": "mention it",
    "other": "make another claim",
}


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    tweets = [tweet for tweet in corpora.mide22(data, "EN") if tweet.group in corpora.TEST_EVENTS]
    sided = sorted((tweet for tweet in tweets if tweet.stance != "mentions"), key=lambda tweet: tweet.group)
    asserts, denies, _ = stance_shares(pairs_of(sided, alone=True)).T
    auc = roc_auc_score([tweet.stance == "asserts" for tweet in sided], asserts / (asserts + denies))
    yield "Spreads or corrects: AUC on mide22 English events left out", 100 * auc, 86
    yield from _outcomes("mide22", sided)
    yield from _outcomes("Model-written", corpora.written("held_out"))


def _outcomes(name: str, examples: list[Example]) -> Iterator[tuple[str, float, float]]:
    """What the product says of each kind of post, when its claim is the only known one."""
    said: dict[str, list[str | None]] = {}
    for claim in dict.fromkeys(example.claim for example in examples):
        own = [example for example in examples if example.claim == claim]
        stances = {
            match.post: match.stance
            for match in match_claims([example.post for example in own], [claim], encode)
        }
        for place, example in enumerate(own):
            said.setdefault(example.stance, []).append(stances.get(place))
    for kind, outcomes in sorted(said.items()):
        for stance in ("asserts", "denies", "mentions"):
            share = 100 * outcomes.count(stance) / len(outcomes)
            yield f"{name}: of {len(outcomes)} posts that {KINDS[kind]}, % matched as `{stance}`", share, nan

"""The workspace's known claims, kept ready for matching for as long as they do not change."""

from dataclasses import dataclass
from functools import cache, partial
from weakref import WeakKeyDictionary

import polars as pl
import sqlalchemy as sa

from rumorscope.analysis.sketches import claim_text
from rumorscope.decisions import FINDINGS, SYNONYMS
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import body_text
from rumorscope.matching.matcher import Claim, Matcher
from rumorscope.services.claims.indexing import encoded
from rumorscope.services.claims.known import STORY_DECISION, as_known_claim
from rumorscope.services.workspace import Workspace
from rumorscope.signals.encoder import signal_encoder
from rumorscope.signals.known import KnownClaim
from rumorscope.store.sql import Row
from rumorscope.store.sql.claim_rows import DECISIONS_VERSION, FACT_CHECKS_VERSION
from rumorscope.store.sql.story_rows import STORIES
from rumorscope.store.sql.tables import FACT_CHECKS, SYNTHETIC_CHECK, claims, datasets, fact_checks, stories

_SETTLING = [word for finding in FINDINGS for word in SYNONYMS[finding]]
# The desk's own statements of the claims that it has settled.
STATEMENTS = sa.select(
    sa.literal(STORIES).label("dataset"),
    stories.c.id.cast(sa.Text).label("news_id"),
    stories.c.title.label("claim"),
    STORY_DECISION.label("rating"),
).where(
    stories.c.curated,
    stories.c.merged_into.is_(None),
    stories.c.title.is_not(None),
    STORY_DECISION.in_(_SETTLING),
)


@dataclass(frozen=True)
class Catalogue:
    """The fact-checks or the decided claims, as rows with `dataset`, `news_id`, `claim` and `rating`."""

    version: str | None
    rows: list[Row]
    matcher: Matcher


_kept: WeakKeyDictionary[Workspace, dict[tuple[object, ...], Catalogue]] = WeakKeyDictionary()


def current(workspace: Workspace, is_synthetic: bool, by_meaning: bool) -> list[Catalogue]:
    """Return the catalogues that hold any claim, for real posts or for synthetic ones."""
    encoder, kept = signal_encoder(workspace.settings.text_encoder), _kept.setdefault(workspace, {})
    found = []
    for name, query in _queries(is_synthetic).items():
        version, catalogue = workspace.fact(name), kept.pop((name, is_synthetic, by_meaning), None)
        if catalogue is None or catalogue.version != version:
            if not (rows := workspace.sql.rows(query)):
                continue
            rows.sort(key=lambda row: (row["dataset"], row["news_id"]))
            encode = partial(encoded, workspace, encoder) if by_meaning else None
            catalogue = Catalogue(version, rows, Matcher(claims_of(rows), encode, encoder))
        kept[name, is_synthetic, by_meaning] = catalogue
        found.append(catalogue)
    return found


@cache
def _queries(is_synthetic: bool) -> dict[str, sa.Executable]:
    """Return the catalogues' queries, by the fact that holds each one's version.

    Decisions apply only among real posts or among synthetic ones, and invented checks to no real post.
    """
    checks = sa.select(
        sa.literal(FACT_CHECKS).label("dataset"), fact_checks.c.id.label("news_id"), fact_checks
    )
    if not is_synthetic:
        checks = checks.where(~fact_checks.c.id.startswith(SYNTHETIC_CHECK))
    decided = (
        sa.select(
            *claims.c["dataset", "news_id"], claims.c.text.label("claim"), claims.c.decision.label("rating")
        )
        .join(datasets, datasets.c.name == claims.c.dataset)
        .where(claims.c.decision > "", datasets.c.synthetic == is_synthetic)
    )
    stated = STATEMENTS.where(stories.c.synthetic == is_synthetic)
    return {FACT_CHECKS_VERSION: checks, DECISIONS_VERSION: sa.union_all(decided, stated)}


def claims_of(rows: list[Row]) -> list[Claim]:
    """Build a `Claim` from each row's `claim` and `headline`, without links and markup, as posts are read."""
    texts = pl.Series("text", [row.get(name) for row in rows for name in ("claim", "headline")], pl.String)
    cleaned = texts.to_frame().select(body_text()).to_series().to_list()
    return list(map(Claim, cleaned[::2], cleaned[1::2], strict=True))


def known_claims_for(workspace: Workspace, news: pl.DataFrame, extractors: Extractors) -> list[KnownClaim]:
    """Match real posts that need not be stored, the closest first. Only `extractors` sees their texts."""
    if news.is_empty() or not (catalogues := current(workspace, is_synthetic=False, by_meaning=True)):
        return []
    news_ids, texts = news["id"].to_list(), news.select(claim_text()).to_series().to_list()
    embeddings = extractors.encode(signal_encoder(workspace.settings.text_encoder), texts)
    found = [
        as_known_claim(
            row
            | {"other_dataset": row["dataset"], "other_id": row["news_id"], "news_id": news_ids[match.post]}
            | {"stance": match.stance, "similarity": match.similarity}
        )
        for catalogue in catalogues
        for match in catalogue.matcher.match(texts, embeddings)
        for row in [catalogue.rows[match.claim]]
        if (row["news_id"], row["claim"]) != (news_ids[match.post], texts[match.post])  # not its own decision
    ]
    return sorted(found, key=lambda known: -known.similarity)

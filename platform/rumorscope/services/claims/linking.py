"""Keeps claim links up to date. Only new and changed posts look for matches."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
import sqlalchemy as sa
from xxhash import xxh3_128_hexdigest

from rumorscope.analysis import sketches
from rumorscope.analysis.claims import MATCHES, ClaimIndex, strongest
from rumorscope.corpus.tables import NEWS, conform
from rumorscope.corpus.trees import Rows
from rumorscope.errors import Unavailable
from rumorscope.features.text import Embeddings
from rumorscope.services.ingest.applying import apply_pending
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import claim_rows, graph_changes, tables
from rumorscope.store.sql.tables import (
    FACT_CHECKS,
    claim_links,
    claims,
    embeddings,
    fact_checks,
    same_cascade,
)

CLAIMS_AT_ONCE = 5000
CLAIM = list(sql.CASCADE)

Step = Callable[[Workspace, str, pl.DataFrame], None]


def link_claims(workspace: Workspace, encode: bool = False) -> dict[str, int]:
    """Links by wording, and by meaning where a text's embedding is cached. `encode` makes the rest."""
    encoder = workspace.settings.text_encoder
    is_cached = sa.exists().where(
        embeddings.c.encoder == encoder, embeddings.c.text_hash == claims.c.text_hash
    )
    steps: dict[Step, sa.Select | sa.CompoundSelect] = {
        _sketch_wording: _changed(),
        _sketch_meaning: sa.select(*claims.c[sql.CASCADE]).where(
            claims.c.encoder.is_distinct_from(encoder),
            claims.c.wording != b"",
            sa.true() if encode else is_cached,
        ),
    }
    unlinked = sa.select(claims.c.news_id).where(~claims.c.linked)
    if not any(workspace.sql.values(query.limit(1)) for query in (*steps.values(), unlinked)):
        return {"linked": 0}
    with workspace.lock("load"), workspace.progress("Linking claims", None):
        apply_pending(workspace)
        for step, query in steps.items():
            for dataset, texts in _texts(workspace, query):
                step(workspace, dataset, texts)
        return {"linked": _link(workspace) if workspace.sql.values(unlinked.limit(1)) else 0}


def _changed() -> sa.CompoundSelect:
    """The posts and fact-checks that are new, may have changed, or are gone."""
    stored, is_check = tables.cascades, claims.c.dataset == FACT_CHECKS
    is_sketched = sa.exists().where(same_cascade(claims, stored), claims.c.revision == stored.c.revision)
    return sa.union_all(
        sa.select(*stored.c[sql.CASCADE]).where(~is_sketched),
        sa.select(*claims.c[sql.CASCADE]).where(~is_check, ~sa.exists().where(same_cascade(claims, stored))),
        sa.select(sa.literal(FACT_CHECKS), fact_checks.c.id).where(
            ~sa.exists().where(is_check, claims.c.news_id == fact_checks.c.id)
        ),
    )


def _texts(workspace: Workspace, query: sa.Executable) -> Iterator[tuple[str, pl.DataFrame]]:
    """Batches of `news_id`, `posted_at` and `text`, which is null for a post that is gone."""
    wanted = pl.DataFrame(workspace.sql.rows(query), dict.fromkeys(CLAIM, pl.String))
    for dataset, some in _by_dataset(wanted):
        for ids in (some.slice(at, CLAIMS_AT_ONCE) for at in range(0, len(some), CLAIMS_AT_ONCE)):
            if dataset == FACT_CHECKS:
                checks = sa.select(fact_checks.c.id, fact_checks.c.claim.label("text"))
                news = conform(
                    pl.DataFrame(workspace.sql.rows(checks.where(fact_checks.c.id.in_(ids.to_list())))), NEWS
                )
            else:
                news = cascades.read_news(workspace, dataset, ids)
            texts = news.select(news_id="id", posted_at="time", text=sketches.claim_text())
            yield dataset, ids.to_frame().join(texts, on="news_id", how="left")


def _by_dataset(rows: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    return ((dataset, some["news_id"]) for (dataset,), some in rows.group_by("dataset"))


def _sketch_wording(workspace: Workspace, dataset: str, texts: pl.DataFrame) -> None:
    """A cascade that has only grown keeps its keys and links."""
    present = texts.drop_nulls("text")
    rows = present.select(
        "news_id",
        "posted_at",
        dataset=pl.lit(dataset),
        text_hash=pl.Series(
            [xxh3_128_hexdigest(text) for text in present["text"].cast(pl.Binary)], dtype=pl.String
        ),
        wording=pl.Series(sketches.wording_keys(present["text"]), dtype=pl.Binary),
    ).to_dicts()
    with workspace.sql.transaction() as connection:
        revisions = cascades.current_revisions(connection, dataset, texts["news_id"])
        before = {
            row["news_id"]: row for row in sql.select_cascades(connection, claims, dataset, texts["news_id"])
        }
        same = {row["news_id"] for row in rows if row.items() <= before.get(row["news_id"], {}).items()}
        claim_rows.drop(connection, dataset, before.keys() - same)
        sql.insert(
            connection, claims, [row | {"linked": False} for row in rows if row["news_id"] not in same]
        )
        claim_rows.update(
            connection, dataset, {news_id: {"revision": one} for news_id, one in revisions.items()}
        )


def _sketch_meaning(workspace: Workspace, dataset: str, texts: pl.DataFrame) -> None:
    encoder = workspace.settings.text_encoder
    try:
        vectors = cascades.cached_extractors(workspace).encode(encoder, texts["text"].to_list())
    except Unavailable as error:
        raise type(error)(f"{error} With --no-encode, claims are matched without the encoder.") from None
    keys, is_names = sketches.meaning_keys(vectors), sketches.is_mostly_mentions(texts["text"])
    changes = {
        news_id: {"meaning": b"" if skipped else some, "encoder": encoder, "linked": False}
        for news_id, some, skipped in zip(texts["news_id"], keys, is_names, strict=True)
    }
    with workspace.sql.transaction() as connection:
        claim_rows.update(connection, dataset, changes)


def _link(workspace: Workspace) -> int:
    meaning = sa.case((claims.c.encoder == workspace.settings.text_encoder, claims.c.meaning), else_=b"")
    query = sa.select(
        *claims.c["dataset", "news_id", "posted_at", "text_hash", "wording", "linked"],
        meaning.label("meaning"),
    )
    known = (
        pl.DataFrame(workspace.sql.rows(query), infer_schema_length=None)
        .sort("posted_at", *CLAIM, nulls_last=True)
        .with_columns(row=pl.int_range(pl.len()))
    )
    vectors = partial(_vectors, workspace, known["text_hash"], {})
    index = ClaimIndex(known["wording"].to_list(), known["meaning"].to_list(), vectors)
    is_new, is_check = ~known["linked"].to_numpy(), (known["dataset"] == FACT_CHECKS).to_numpy()
    matches = index.new_matches(is_new, is_check)

    sources = known.filter(~pl.col("linked") | pl.col("row").is_in(matches["row"].implode()))
    others = known.select(other="row", other_dataset="dataset", other_id="news_id")
    with workspace.sql.transaction() as connection:
        earlier = [
            row
            for some in _by_dataset(sources)
            for row in sql.select_cascades(connection, claim_links, *some)
        ]
    if earlier:
        numbered = (
            pl.DataFrame(earlier).join(sources, on=CLAIM).join(others, on=["other_dataset", "other_id"])
        )
        matches = pl.concat([matches, conform(numbered, MATCHES)])
    links = (
        strongest(matches, is_check)
        .join(known, on="row")
        .join(others, on="other")
        .select(claim_links.c.keys())
    )

    with workspace.sql.transaction() as connection:
        for some in _by_dataset(sources):
            sql.delete_cascades(connection, claim_links, *some)
            graph_changes.note(connection, "claim", *some)
        sql.insert(connection, claim_links, links.to_dicts())
        connection.execute(claims.update().where(~claims.c.linked).values(linked=True))
    return int(is_new.sum())


def _vectors(
    workspace: Workspace, hashes: pl.Series, fetched: dict[str, Embeddings], rows: Rows
) -> Embeddings:
    """Zeros for an embedding that `forget` erased along with another post of the same text."""
    wanted = hashes.gather(rows).to_list()
    missing = set(wanted) - fetched.keys()
    query = embeddings.select().filter_by(encoder=workspace.settings.text_encoder)
    for some in sql.among(embeddings.c.text_hash, missing):
        for row in workspace.sql.rows(query.where(some)):
            fetched[row["text_hash"]] = np.frombuffer(row["vector"], "<f4")
    absent = np.zeros_like(next(iter(fetched.values()), np.zeros(1, np.float32)))
    return np.stack([fetched.get(one, absent) for one in wanted])

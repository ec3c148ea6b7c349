"""Ranks cascades that are in hand: posts that are not kept, or a stored cascade as it stood at some age."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import BinaryIO

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.detectors import Detector, load_detector
from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import encode, post_text
from rumorscope.readers import ReadOptions, read_whole
from rumorscope.services.claims.catalogues import known_claims_for
from rumorscope.services.ingest import uploads
from rumorscope.services.models import prediction, registry
from rumorscope.services.models.starters import cautions, chinese_starter
from rumorscope.services.pipeline.learning import unstored_desk_scores
from rumorscope.services.review.growth import HOUR, minute_of, present_minute
from rumorscope.services.review.verdicts import PREDICTION, TRAINED_ON, Verdict, verdict_of
from rumorscope.services.workspace import Workspace
from rumorscope.signals.priority import Signals
from rumorscope.signals.ranking import Ranking, assess, with_spread
from rumorscope.signals.stated import stated_growth
from rumorscope.store.sql import Row

RANKED = pl.Schema(
    {
        "id": pl.String(),
        "priority": pl.Float64(),
        "flag": pl.String(),
        "text": pl.String(),
        "reasons": pl.List(pl.Struct({"kind": pl.String(), "summary": pl.String()})),
        "risk": pl.Float64(),
        "verdict": pl.String(),
    }
)


def rank(corpus: Corpus, detector: Detector | None = None, text_encoder: str = TEXT_ENCODER) -> pl.DataFrame:
    """Rank cascades with no workspace, the first to check first.

    The fitted `detector` judges them, or else the Chinese starter judges those in Chinese.
    """
    if not len(corpus):
        return RANKED.to_frame()
    extractors, share = _encoding_once(), corpus
    if detector is None:
        share = prediction.model_and_cascades(None, corpus)[1]
        detector = load_detector(chinese_starter()["folder"]) if len(share) else None
    verdicts: dict[str, Verdict] = defaultdict(lambda: verdict_of({}))
    if detector:
        judged = detector.judge(detector.prepare(share, extractors))
        for row, is_trained_on in zip(judged, detector.trained_on(share), strict=True):
            verdicts[row["news_id"]] = verdict_of(
                row | {"basis": TRAINED_ON if is_trained_on else PREDICTION}
            )
    known = {news_id: {"risk": verdict["risk"]} for news_id, verdict in verdicts.items()}
    rankings = _rankings(corpus, extractors, text_encoder, known, _present_minute(corpus))
    rows = [
        {"id": news_id, "text": text, **rankings[news_id], **verdicts[news_id]}
        for news_id, text in corpus.news.select("id", post_text()).rows()
    ]
    signals = pl.Struct(dict.fromkeys(rows[0]["signals"], pl.Float64))
    return pl.DataFrame(rows, {**RANKED, "signals": signals}).sort(-pl.col("priority"), "id")


def verdicts_on(
    workspace: Workspace, lines: BinaryIO, dataset: str | None = None, model: str | None = None
) -> Row:
    """Rank the whole cascades in the JSON Lines. No table, cache or file holds them afterwards.

    The named model judges them, or else the data set's, or else the Chinese starter.
    """
    upload = uploads.keep(workspace, "posts.jsonl", lines)
    try:
        corpus, tally = read_whole(uploads.path_of(workspace, upload), ReadOptions())
    except InputError as error:
        raise InputError(uploads.without_paths(workspace, str(error))) from None
    finally:
        uploads.discard(workspace, upload)
    if dataset is not None:
        corpus = replace(corpus, platform=workspace.datasets(dataset)[0]["platform"])
        model = model or registry.current_name(workspace, dataset)
    extractors = _encoding_once()
    judged = prediction.judge(workspace, *prediction.model_and_cascades(model, corpus), extractors)
    verdicts = defaultdict(lambda: verdict_of({}), {row["news_id"]: verdict_of(row) for row in judged})
    desk = unstored_desk_scores(workspace, corpus.news, extractors)
    known: dict[str, Row] = {
        news_id: {"risk": verdicts[news_id]["risk"], "desk": desk.get(news_id), "matches": []}
        for news_id in corpus.news["id"]
    }
    for match in known_claims_for(workspace, corpus.news, extractors):
        known[match.news_id]["matches"].append(match)
    rankings = rank_in_hand(workspace, corpus, extractors, known, _present_minute(corpus))
    return {
        "verdicts": [
            {"id": news_id, **ranking, **verdicts[news_id]} for news_id, ranking in rankings.items()
        ],
        "rejected": dict(tally.rejected),
        "cautions": cautions({row["model"] for row in judged}),
    }


def rank_in_hand(
    workspace: Workspace,
    corpus: Corpus,
    extractors: Extractors,
    known: Mapping[str, Row],
    minute: int,
    members: pl.DataFrame | None = None,
) -> dict[str, Ranking]:
    """Each cascade's ranking, with its growth up to that minute. `known` has the signals from outside it."""
    return _rankings(corpus, extractors, workspace.settings.text_encoder, known, minute, members)


def _encoding_once() -> Extractors:
    encode_once = cache(lambda encoder, *texts: encode(encoder, list(texts)))
    return Extractors(encode=lambda encoder, texts: encode_once(encoder, *texts))


def _present_minute(corpus: Corpus) -> int:
    times = pl.concat([corpus.news["time"], corpus.interactions["time"]]).drop_nulls().sort()
    return present_minute(minute_of(times[-1]) if len(times) else None)


def _rankings(
    corpus: Corpus,
    extractors: Extractors,
    encoder: str,
    known: Mapping[str, Row],
    minute: int,
    members: pl.DataFrame | None = None,
) -> dict[str, Ranking]:
    from rumorscope.signals.cascades import cascade_signals  # its models are slow to import

    is_recent = (pl.col("time").dt.epoch("s") // 60).is_between(minute - HOUR + 1, minute)
    loaded = corpus.interactions.select("time", "news_id", responses=1, is_loaded=True)
    sizes = (
        pl.concat([loaded, stated_growth(corpus)], how="diagonal")
        .group_by("news_id")
        .agg(loaded=pl.col("is_loaded").count(), growth=pl.col("responses").filter(is_recent).sum())
    )
    rows = cascade_signals(corpus, extractors, encoder, members).join(
        sizes, "news_id", "left", maintain_order="left"
    )
    return {
        row["news_id"]: with_spread(
            assess(Signals.of(row, **known.get(row["news_id"], {}))),
            row["loaded"] or 0,
            row["growth"] or 0,
            row["stated_reach"],
        )
        for row in rows.to_dicts()
    }

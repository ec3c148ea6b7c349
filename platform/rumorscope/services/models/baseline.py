"""The ranking that a data set gets with no model of its own, which a new model has to beat."""

from contextlib import suppress

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.errors import Unavailable
from rumorscope.services.models import prediction
from rumorscope.services.review.verdicts import verdict_of
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.signals.priority import Signals, priority_of, severity_of
from rumorscope.store import sql
from rumorscope.store.sql import tables


def default_priorities(workspace: Workspace, dataset: str, corpus: Corpus, encoder: str) -> pl.Series:
    """Return each cascade's priority without fact-checks or decisions, which would give its label away."""
    from rumorscope.signals.cascades import cascade_signals  # its models are slow to import

    with workspace.sql.transaction() as connection:
        stored = sql.select_cascades(connection, tables.signals, dataset, corpus.news["id"])
        revisions = cascades.current_revisions(connection, dataset, corpus.news["id"])
    signals = {row["news_id"]: row for row in stored if row["revision"] == revisions.get(row["news_id"])}
    if unread := [news_id for news_id in corpus.news["id"] if news_id not in signals]:
        with suppress(Unavailable):  # then the default ranking has no signals either
            found = cascade_signals(corpus.select(unread), cascades.cached_extractors(workspace), encoder)
            signals |= {row["news_id"]: row for row in found.to_dicts()}
    judged = prediction.judge(workspace, *prediction.model_and_cascades(None, corpus))
    risks = {row["news_id"]: verdict_of(row)["risk"] for row in judged}
    reach = dict(corpus.interactions["news_id"].value_counts().rows())
    return pl.Series(
        priority_of(
            severity_of(Signals.of(signals.get(news_id, {}), risk=risks.get(news_id))),
            reach.get(news_id, 0),
            0,
        )
        for news_id in corpus.news["id"]
    )

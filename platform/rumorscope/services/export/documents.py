"""The exports that are written for readers."""

import polars as pl

from rumorscope.decisions import UNCLEAR, meaning_of
from rumorscope.exports.claimreview import as_claim_reviews
from rumorscope.exports.report import as_report
from rumorscope.services.export.scope import Scope
from rumorscope.services.investigate.detail import show
from rumorscope.services.review.cases import case_of, review_history
from rumorscope.services.workspace.cascades import read_news


def claim_reviews(scope: Scope) -> bytes:
    """The decision that stands on each cascade, with its note as it was written. `unclear` is none."""
    reviews = []
    for dataset, names in scope.names.items():
        standing = {row["news_id"]: row for row in review_history(scope.workspace, dataset=dataset)}
        standing = {one: row for one, row in standing.items() if meaning_of(row["decision"]) != UNCLEAR}
        news = read_news(scope.workspace, dataset, standing)
        for news_id, time, claim in news.select("id", "time", pl.coalesce("title", "text")).rows():
            review = standing[news_id] | {
                "news_id": names.post(news_id),
                "time": time,
                "claim": names.text(claim),
            }
            reviews.append(review)
    return as_claim_reviews(reviews)


def report(scope: Scope) -> bytes:
    cascade = show(scope.workspace, scope.news_id, scope.dataset)
    case = case_of(scope.workspace, cascade["dataset"], scope.news_id)
    return as_report(cascade, case, scope.names[cascade["dataset"]])

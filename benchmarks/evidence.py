"""Do the cited replies matter? `python -m benchmarks.evidence DATASET`, on a workspace that holds it.

Trains fusion without the first claim fold. From each cascade in that fold it removes the five replies cited
as evidence, or five at random, and compares how far the risk moves.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import shape
from rumorscope.detectors import Detector, create_detector
from rumorscope.evaluation.folds import split_folds
from rumorscope.services import open_workspace
from rumorscope.services.workspace import cascades


def without(corpus: Corpus, ids: pl.Series) -> Corpus:
    return replace(corpus, interactions=shape(corpus.interactions.filter(~pl.col("id").is_in(ids.implode()))))


def moves(detector: Detector, corpus: Corpus) -> pl.DataFrame:
    """As many are drawn as were cited: among all interactions, and among those with words."""
    cited = pl.DataFrame(
        [
            (row["news_id"], one["id"])
            for row in detector.judge(corpus)
            for one in row["evidence"]
            if one["kind"] == "reply"
        ],
        ["news_id", "id"],
        orient="row",
    )

    def drawn(rows: pl.DataFrame) -> pl.Series:
        shuffled = rows.join(cited.group_by("news_id").len(), on="news_id", maintain_order="left").sample(
            fraction=1, shuffle=True, seed=0
        )
        return shuffled.filter(pl.int_range(pl.len()).over("news_id") < pl.col("len"))["id"]

    removed = {
        "cited": cited["id"],
        "random": drawn(corpus.interactions),
        "random with words": drawn(corpus.interactions.filter(pl.col("stance") != "repost")),
    }
    before = detector.predict_proba(corpus)[:, 0]
    return pl.DataFrame(
        {
            name: np.abs(detector.predict_proba(without(corpus, ids))[:, 0] - before)
            for name, ids in removed.items()
        }
    )


def main(dataset: str) -> None:
    with open_workspace() as workspace:
        corpus = cascades.read_labelled(workspace, dataset)
        corpus = create_detector("fusion").prepare(corpus, cascades.cached_extractors(workspace))
    folds = split_folds(corpus, "claim", None, ())
    trained, tested = (corpus.select(folds.source.news["id"].gather(rows)) for rows in folds.parts["0"])
    wall, cpu = time.perf_counter(), time.process_time()
    detector = create_detector("fusion").fit(trained)
    print(f"Trained in {time.perf_counter() - wall:.0f} s, with {time.process_time() - cpu:.0f} s of CPU")
    means = moves(detector, tested).mean().row(0, named=True)
    for name, mean in means.items():
        print(f"{name}: {mean:.4f}. The cited move the risk {means['cited'] / mean:.1f} times as far")


if __name__ == "__main__":
    main(sys.argv[1])

"""Bootstrap intervals. Copies of a claim are no independent draws, so whole claims or events are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from rumorscope.corpus.trees import Rows, rows_of
from rumorscope.detectors.contract import Floats
from rumorscope.evaluation.folds import Folds
from rumorscope.features.duplicates import claim_groups, near_duplicates

RESAMPLES, LEVEL = 1000, 0.95
RISK_LEVELS = 200  # the risks are cut into this many quantiles, so that a resample costs little
MOST_GROUPS = 2000  # further ones are pooled at random, which keeps the variance of a sum


@dataclass(frozen=True, eq=False)
class Bootstrap:
    folds: Folds
    unit: str  # "events" or "claims"
    groups: Rows  # of each cascade of the target

    @classmethod
    def of(cls, folds: Folds) -> Self:
        """Resample events where several are tested and each was held out whole, and otherwise claims."""
        news, is_transfer = folds.target.news, folds.target is not folds.source
        tested = news["event"].gather(np.concatenate([rows for _, rows in folds.parts.values()]))
        is_held_out = all(
            set(folds.source.news["event"].gather(trained)).isdisjoint(news["event"].gather(rows))
            for trained, rows in folds.parts.values()
        )
        if is_held_out and tested.n_unique() > 1 and not tested.has_nulls():
            return cls(folds, "events", rows_of(news["event"], tested.unique().sort()))
        similar = near_duplicates(news) if is_transfer or folds.similar is None else folds.similar
        return cls(folds, "claims", claim_groups(similar))

    def intervals(self, seeds: Sequence[pl.DataFrame]) -> dict[str, Any]:
        """Return the 95% intervals of the mean over these seeds' predictions. The seeds are drawn too."""
        random, classes = np.random.default_rng(0), pl.Series(self.folds.classes)
        tested = self.groups[rows_of(seeds[0]["news_id"], self.folds.target.news["id"])]
        distinct, group = np.unique(tested, return_inverse=True)
        if len(distinct) < 2:
            return {"resampled": self.unit, "groups": len(distinct), "intervals": {}}
        count = min(len(distinct), MOST_GROUPS)
        group = random.permutation(len(distinct))[group] % count
        draws = random.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)

        def counted(row: Rows, column: Rows, shape: tuple[int, int]) -> Floats:
            cells = np.zeros((count, *shape))
            np.add.at(cells, (group, row, column), 1)
            return np.tensordot(draws, cells, 1)

        scores = []
        for table in seeds:
            labels, predicted = (rows_of(table[name], classes) for name in ("label", "predicted"))
            is_suspicious = table["label"].is_in(self.folds.suspicious).cast(pl.Int64).to_numpy()
            level = (table["risk"].rank("min").cast(pl.Int64).to_numpy() - 1) * RISK_LEVELS // table.height
            confusions = counted(labels, predicted, (len(classes), len(classes)))
            scores.append(_scores(confusions, counted(is_suspicious, level, (2, RISK_LEVELS))))
        chosen = random.integers(len(seeds), size=(len(seeds), RESAMPLES)), np.arange(RESAMPLES)
        means = {
            name: np.array([of_seed[name] for of_seed in scores])[chosen].mean(axis=0) for name in scores[0]
        }
        intervals = {
            name: np.nanquantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
            for name, values in means.items()
            if not np.isnan(values).all()
        }
        return {"resampled": self.unit, "groups": len(distinct), "intervals": intervals}


def _scores(confusions: Floats, risks: Floats) -> dict[str, Floats]:
    """Score each resample from its `[label, predicted]` and its `[is suspicious, risk level]` counts."""
    right = confusions.diagonal(axis1=1, axis2=2)
    others, suspicious = risks[:, 0], risks[:, 1]
    pairs_won = (suspicious * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
    with np.errstate(invalid="ignore"):  # a resample may lack a class
        return {
            "macro_f1": np.nanmean(2 * right / (confusions.sum(axis=1) + confusions.sum(axis=2)), axis=1),
            "accuracy": right.sum(axis=1) / confusions.sum(axis=(1, 2)),
            "roc_auc": pairs_won / (others.sum(axis=1) * suspicious.sum(axis=1)),
        }

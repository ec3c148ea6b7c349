"""The user-news graph as it stood at training. Stored with a model, it makes a score repeatable."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.corpus.keys import Keys, keys_of
from rumorscope.corpus.trees import TOP, Rows, rows_of
from rumorscope.detectors.contract import Arrays, Floats
from rumorscope.features.coengagement import co_engagement
from rumorscope.features.extractors import ALL_STANCES

PREFIX = "snapshot."


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Two edge lists, each grouped by account with the heaviest edge first."""

    accounts: Keys  # sorted
    news: Keys
    news_features: Floats

    engaged_account: NDArray[np.int32]
    engaged_news: NDArray[np.int32]
    engaged_weight: Floats
    engaged_stances: Floats

    pair_account: NDArray[np.int32]
    pair_other: NDArray[np.int32]
    pair_shared: NDArray[np.int32]
    pair_weight: Floats

    @classmethod
    def take(cls, platform: str, news_ids: pl.Series, news_features: Floats, edges: pl.DataFrame) -> Self:
        user_ids = edges["user_id"].unique()
        keys = keys_of(platform, user_ids)
        user_ids = user_ids.gather(keys.argsort())
        engaged = edges.with_columns(
            account=rows_of(edges["user_id"], user_ids), news=rows_of(edges["news_id"], news_ids)
        ).sort("account", -pl.col("weight").round(9), "news")
        pairs = co_engagement(edges)
        pairs = pairs.with_columns(
            account=rows_of(pairs["user_id"], user_ids), other=rows_of(pairs["other_id"], user_ids)
        ).sort("account", maintain_order=True)

        def column(frame: pl.DataFrame, name: str, dtype: type) -> NDArray[Any]:
            return frame[name].to_numpy().astype(dtype)

        return cls(
            accounts=np.sort(keys),
            news=keys_of(platform, news_ids),
            news_features=news_features,
            engaged_account=column(engaged, "account", np.int32),
            engaged_news=column(engaged, "news", np.int32),
            engaged_weight=column(engaged, "weight", np.float32),
            engaged_stances=engaged.select(ALL_STANCES).to_numpy().astype(np.float16),
            pair_account=column(pairs, "account", np.int32),
            pair_other=column(pairs, "other", np.int32),
            pair_shared=column(pairs, "shared", np.int32),
            pair_weight=column(pairs, "weight", np.float32),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**{field.name: arrays[PREFIX + field.name] for field in fields(cls)})

    def to_arrays(self) -> Arrays:
        return {PREFIX + field.name: getattr(self, field.name) for field in fields(self)}

    def account_rows(self, platform: str, user_ids: pl.Series | list[str]) -> Rows:
        """Return each account's row, or `TOP` for one that the snapshot does not know."""
        keys = keys_of(platform, user_ids)
        rows = np.searchsorted(self.accounts, keys)
        return np.where(np.searchsorted(self.accounts, keys, "right") > rows, rows, TOP)

    def news_rows(self, platform: str, news_ids: pl.Series | list[str]) -> Rows:
        return rows_of(pl.Series(keys_of(platform, news_ids)), pl.Series(self.news))

    def without(self, platform: str, user_ids: list[str], news_ids: list[str]) -> Self:
        """Return a copy without these accounts and cascades, and without accounts known only from them."""
        kept_news = ~np.isin(self.news, keys_of(platform, news_ids))
        kept_accounts = ~np.isin(self.accounts, keys_of(platform, user_ids))
        engaged = kept_accounts[self.engaged_account] & kept_news[self.engaged_news]
        kept_accounts &= np.bincount(self.engaged_account[engaged], minlength=len(self.accounts)) > 0
        account_row, news_row = (np.cumsum(kept, dtype=np.int32) - 1 for kept in (kept_accounts, kept_news))
        pairs = kept_accounts[self.pair_account] & kept_accounts[self.pair_other]
        return replace(
            self,
            accounts=self.accounts[kept_accounts],
            news=self.news[kept_news],
            news_features=self.news_features[kept_news],
            engaged_account=account_row[self.engaged_account[engaged]],
            engaged_news=news_row[self.engaged_news[engaged]],
            engaged_weight=self.engaged_weight[engaged],
            engaged_stances=self.engaged_stances[engaged],
            pair_account=account_row[self.pair_account[pairs]],
            pair_other=account_row[self.pair_other[pairs]],
            pair_shared=self.pair_shared[pairs],
            pair_weight=self.pair_weight[pairs],
        )

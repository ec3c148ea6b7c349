"""Finding accounts that do the same thing within a time window more often than by chance.

A meeting is two accounts acting on one thing within the window. The null model shuffles the accounts between
all posts. If `company` posts by anyone fell within the window of A's, on the same things, and B wrote a
`share` of all posts, B is expected among them company × share times. So busy accounts and busy posts both
raise the bar.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from rumorscope.analysis.windows import neighbourhoods
from rumorscope.corpus.trees import Rows, rows_of
from rumorscope.errors import InputError

SIGNALS = ("repost", "words", "link")
FEWEST_SHARED = 3
MOST_EVIDENCE = 20
MEETINGS_AT_ONCE, MOST_MEETINGS = 2_000_000, 2_000_000_000
PAIR = ["account", "other"]


def coordinated_pairs(actions: pl.DataFrame, window: float, false_discovery: float) -> pl.DataFrame:
    """A row for each pair and signal that passes the Benjamini-Hochberg test, over all possible pairs.

    `shared` counts the things on which the two met, against `expected`. `evidence` lists the closest
    meetings. Pairs that share an account share a `group`, and group 1 is the largest.
    """
    actions = actions.with_columns(posts=pl.len().over("account")).with_columns(
        share=pl.col("posts") / pl.len()
    )
    repeated = {signal: _of_repeaters(actions, signal, window) for signal in SIGNALS}
    accounts = [rows["account"].n_unique() for rows in repeated.values()]
    tests = sum(count * (count - 1) / 2 for count in accounts)
    pairs = pl.concat(
        _tested(rows, window, false_discovery).with_columns(signal=pl.lit(signal))
        for signal, rows in repeated.items()
    )
    q = (pl.col("p") * tests / pl.col("p").rank("max")).cum_min(reverse=True)
    found = pairs.sort("p").with_columns(q=q).filter(pl.col("q") <= false_discovery).drop("p")
    proven = pl.concat(
        _with_evidence(found.filter(signal=signal), rows, window) for signal, rows in repeated.items()
    )
    return _with_groups(proven).sort("group", "q", *PAIR, "signal")


def _of_repeaters(actions: pl.DataFrame, signal: str, window: float) -> pl.DataFrame:
    """Keep one signal's actions by accounts that acted on several things, sorted by thing and time."""
    things = actions.select("seconds", thing=signal, row=pl.int_range(pl.len())).drop_nulls("thing")
    things = things.sort("thing", "seconds")
    first, end = neighbourhoods(things["thing"], things["seconds"], window)
    things = things.with_columns(company=end - first - 1).filter(
        actions["posts"][things["row"]] >= FEWEST_SHARED
    )
    return (
        things.hstack(actions.select("id", "news_id", "account", "share")[things["row"]])
        .filter(pl.col("thing").n_unique().over("account") >= FEWEST_SHARED)
        .with_columns(pl.col("company").sum().over("account"))
    )


def _meetings(rows: pl.DataFrame, window: float) -> Iterator[tuple[Rows, Rows]]:
    """Yield batches of row pairs within the window, with the lower account on the left.

    All the meetings of two accounts are in one batch.
    """
    first, end = neighbourhoods(rows["thing"], rows["seconds"], window)
    account, counts = rows["account"].rank("dense").to_numpy().astype(np.int64), end - first
    if counts.sum() > MOST_MEETINGS:
        raise InputError(
            f"Over {MOST_MEETINGS:,} pairs of posts lie within {window:g} s: narrow the --window"
        )
    batch = (np.bincount(account, counts).cumsum() // MEETINGS_AT_ONCE)[account]
    for number in np.union1d(batch, [0]):
        in_batch = np.flatnonzero(batch == number)
        left = np.repeat(in_batch, counts[in_batch])
        right = np.arange(len(left)) - np.repeat(counts[in_batch].cumsum() - end[in_batch], counts[in_batch])
        is_lesser = account[left] < account[right]
        yield left[is_lesser], right[is_lesser]


def _tested(rows: pl.DataFrame, window: float, most_p: float) -> pl.DataFrame:
    """Compute each pair's Poisson p-value, using the higher of its two accounts' expected counts."""
    numbered = rows.select(pl.col("account").rank("dense"), "thing", row=pl.int_range(pl.len()))
    found = []
    for left, right in _meetings(rows, window):
        met = numbered[left].with_columns(other=numbered["account"][right], other_row=right)
        pairs = (
            met.unique([*PAIR, "thing"])
            .group_by(PAIR)
            .agg(pl.col("row", "other_row").first(), shared=pl.len().cast(pl.Int64))
            .filter(pl.col("shared") >= FEWEST_SHARED)
        )
        first, other = rows[pairs["row"]], rows[pairs["other_row"]]
        expected = np.maximum(
            (first["company"] * other["share"]).to_numpy(), (other["company"] * first["share"]).to_numpy()
        )
        tested = {"account": first["account"], "other": other["account"], "shared": pairs["shared"]}
        p = pdtrc(pairs["shared"].to_numpy() - 1, expected)
        found.append(pl.DataFrame(tested | {"expected": expected, "p": p}).filter(p <= most_p))
    return pl.concat(found)


def _with_evidence(pairs: pl.DataFrame, rows: pl.DataFrame, window: float) -> pl.DataFrame:
    rows = rows.filter(pl.col("account").is_in(pl.concat(pairs.select(PAIR).get_columns()).implode()))
    others = rows.select(other="account", other_id="id", other_news_id="news_id", other_seconds="seconds")
    proof = pl.struct("id", "news_id", "other_id", "other_news_id", "gap")
    evidence = pl.concat(
        rows[left]
        .hstack(others[right])
        .join(pairs, on=PAIR, how="semi")
        .with_columns(gap=(pl.col("other_seconds") - pl.col("seconds")).abs().round(3))
        .sort("gap", "id", "other_id")
        .unique([*PAIR, "thing"], keep="first", maintain_order=True)
        .group_by(PAIR)
        .agg(evidence=proof.head(MOST_EVIDENCE))
        for left, right in _meetings(rows, window)
    )
    return pairs.join(evidence, on=PAIR)


def _with_groups(pairs: pl.DataFrame) -> pl.DataFrame:
    accounts = pl.concat(pairs.select(PAIR).get_columns()).unique().sort()
    ends = rows_of(pairs["account"], accounts), rows_of(pairs["other"], accounts)
    links = coo_array((np.ones(pairs.height), ends), shape=(len(accounts), len(accounts)))
    _, component = connected_components(links, directed=False)
    place = np.argsort(-np.bincount(component), kind="stable").argsort()
    return pairs.with_columns(group=place[component[ends[0]]] + 1)

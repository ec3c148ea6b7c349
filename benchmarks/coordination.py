"""Plants coordinated groups in CED, shuffles its accounts, and races coordination_network_toolkit.

HOME is an embedded workspace that holds CED; nothing in it is changed. PYTHON is an interpreter that has the
toolkit. Both sides start from the same reposts in a CSV file, in a new process, on one thread.
Usage: python -m benchmarks.coordination HOME [PYTHON]
"""

import os
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measuring import embedded_workspace, timed
from rumorscope.analysis.actions import actions_of
from rumorscope.analysis.coordination import FEWEST_SHARED, PAIR, coordinated_pairs
from rumorscope.corpus import Corpus
from rumorscope.services.pipeline.coordination import FALSE_DISCOVERY, WINDOW_SECONDS
from rumorscope.services.workspace.cascades import read_labelled

GROUPS, TURNOUT = 30, 0.8
search = partial(coordinated_pairs, window=WINDOW_SECONDS, false_discovery=FALSE_DISCOVERY)

OURS = f"""
import sys, polars as pl
from rumorscope.analysis.coordination import coordinated_pairs
reposts = pl.read_csv(sys.argv[1], schema_overrides=dict.fromkeys(["id", "account", "news_id"], pl.String))
nothing = pl.lit(None, pl.UInt64)
actions = reposts.with_columns(repost=pl.col("news_id").hash(), words=nothing, link=nothing)
coordinated_pairs(actions, {WINDOW_SECONDS}, {FALSE_DISCOVERY})
"""
THEIR_LOAD = """
import csv, sys
from coordination_network_toolkit.preprocess import preprocess_data
rows = csv.DictReader(open(sys.argv[1]))
messages = ((row["id"], row["account"], "", row["news_id"], "", "", row["seconds"], []) for row in rows)
preprocess_data(sys.argv[2], messages)
"""
THEIR_SEARCH = f"""
import sys
from coordination_network_toolkit.compute_networks import compute_co_retweet_parallel
compute_co_retweet_parallel(sys.argv[2], {WINDOW_SECONDS}, n_threads=1, min_edge_weight={FEWEST_SHARED})
"""


def planted(corpus: Corpus, things: int, seed: int) -> tuple[pl.DataFrame, list[list[str]]]:
    """Groups of 3 to 15 real accounts, each of which acts on `things` occasions, in real busy moments.

    Accounts and moments are drawn from the interactions, so both lean to the busy. A member joins an
    occasion four times in five. The groups take turns to repost, write the same words, and share a link.
    """
    dice, real = np.random.default_rng(seed), corpus.interactions
    accounts = iter(
        real["user_id"].drop_nulls().sample(5000, seed=seed, shuffle=True).unique(maintain_order=True)
    )
    groups = [[next(accounts) for _ in range(dice.integers(3, 16))] for _ in range(GROUPS)]
    rows = []
    for number, members in enumerate(groups):
        for thing, moment in enumerate(real.sample(things, seed=seed * GROUPS + number + 1).to_dicts()):
            text = (None, f"请大家都来看第{number}组的第{thing}条消息", f"http://t.cn/{number}x{thing}")[
                number % 3
            ]
            rows += [
                moment
                | {"id": f"planted-{number}-{thing}-{member}", "user_id": member, "text": text}
                | {"kind": "reply" if text else "repost"}
                | {"time": moment["time"] + timedelta(seconds=int(dice.integers(WINDOW_SECONDS)))}
                for member in members
                if dice.random() < TURNOUT
            ]
    actions = actions_of(replace(corpus, interactions=pl.DataFrame(rows, real.schema)))
    return actions.filter(pl.col("id").str.starts_with("planted-")), groups


def scores(found: pl.DataFrame, groups: list[list[str]], before: pl.DataFrame) -> str:
    """Over pairs of accounts that share a group. Those in one without any planting count for nothing."""

    def together(pairs: pl.DataFrame) -> set[tuple[str, str]]:
        members = pairs.group_by("group").agg(pl.col("account").append(pl.col("other")).unique())["account"]
        return {pair for some in members.to_list() for pair in combinations(sorted(some), 2)}

    true, new = (
        {pair for some in groups for pair in combinations(sorted(some), 2)},
        together(found) - together(before),
    )
    return f"precision {len(true & new) / max(len(new), 1):.3f}, recall {len(true & new) / len(true):.3f}"


def summary(pairs: pl.DataFrame) -> str:
    accounts = pl.concat(pairs.select(PAIR).get_columns()).n_unique()
    return f"{pairs.height:,} pairs, {accounts:,} accounts, {pairs['group'].n_unique():,} groups"


def shuffled(actions: pl.DataFrame, seed: int) -> pl.DataFrame:
    return actions.with_columns(pl.col("account").shuffle(seed))


def race(actions: pl.DataFrame, python: str) -> None:
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("reposts.csv", "toolkit.db")]
        actions.drop_nulls("repost").select("id", "account", "news_id", "seconds").write_csv(files[0])
        for name, interpreter, program in (
            ("Rumorscope: read, search, test, group", sys.executable, OURS),
            ("Toolkit: read", python, THEIR_LOAD),
            ("Toolkit: search", python, THEIR_SEARCH),
        ):
            command, one_thread = (
                [interpreter, "-c", program, *files],
                os.environ | {"POLARS_MAX_THREADS": "1"},
            )
            _, wall, cpu = timed(
                partial(subprocess.run, command, check=True, capture_output=True, env=one_thread)
            )
            print(f"{name:<40}{wall:7.1f} s{cpu:7.1f} s CPU")


def main(home: str, python: str | None = None) -> None:
    with embedded_workspace(home) as workspace:
        corpus, *times = timed(lambda: read_labelled(workspace, "ced"))
    print("Reading the workspace: {:.1f} s, {:.1f} s CPU".format(*times))
    actions, *times = timed(lambda: actions_of(corpus))
    print("Finding words and links: {:.1f} s, {:.1f} s CPU".format(*times))
    real, *times = timed(lambda: search(actions))
    print("Searching all three signals: {:.1f} s, {:.1f} s CPU".format(*times))
    print("CED as it is:", summary(real), dict(real["signal"].value_counts().rows()))
    for seed in range(3):
        print("Accounts shuffled:", summary(search(shuffled(actions, seed))))
    for seed, things in enumerate((10, 8, 6, 5, 4, 3)):
        added, groups = planted(corpus, things, seed)
        print(f"Planted, {things} occasions:", scores(search(pl.concat([actions, added])), groups, real))
    if python:
        race(actions, python)


if __name__ == "__main__":
    main(*sys.argv[1:])

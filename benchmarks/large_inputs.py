"""Time and peak memory of the CLI on a deep chain, a wide cascade and a large file.

Usage: python benchmarks/large_inputs.py [chain] [wide] [file] [--detector csteer] [--scale 0.1]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from rumorscope.corpus.simulation import simulate

DEPTH, REPOSTS, FILE_BYTES = 50_000, 1_000_000, 2_000_000_000
START = 1_715_587_200
FIRST_ID = 1_790_000_000_000_000_001
CASCADE_SIZE = 200
WORDS = "They say the dam has burst, but the council has said nothing and that photo looks old to me. "


def run(home: Path, *arguments: object) -> tuple[Any, str]:
    """The command's JSON, and its costs."""
    command = [sys.executable, "-m", "rumorscope.cli", *map(str, arguments), "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RUMORSCOPE_")}
    started = time.perf_counter()
    with (home.parent / "out").open("w+") as out, (home.parent / "err").open("w+") as err:
        process = subprocess.Popen(
            command, stdout=out, stderr=err, env=environment | {"RUMORSCOPE_HOME": str(home)}
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed:\n{(home.parent / 'err').read_text()}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    costs = f"{seconds:.1f} s ({cpu:.1f} s of CPU), {peak / 1e9:.2f} GB"
    return json.loads((home.parent / "out").read_text()), costs


def posts(first: int, end: int, parent: pl.Expr, text: pl.Expr) -> pl.DataFrame:
    """`parent` and `text` follow from the row's number `n`."""
    n = pl.col("n")
    return pl.select(n=pl.int_range(first, end)).select(
        id=(n + FIRST_ID).cast(pl.String),
        parent_id=(parent + FIRST_ID).cast(pl.String),
        user_id=pl.format("u{}", n.hash() % 1_000_000),
        time=pl.from_epoch(START + n // 4).dt.to_string("%FT%TZ"),
        text=text,
    )


def one_cascade(name: str, size: int) -> Iterator[pl.DataFrame]:
    n = pl.col("n")
    parent = pl.when(n > 0).then(n - 1 if name == "chain" else 0)
    text = pl.when((n == 0) | (name == "chain")).then(pl.format("Is this real? Part {}", n))
    for first in range(0, size + 1, 100_000):
        yield posts(first, min(first + 100_000, size + 1), parent, text)


def write_large_file(path: Path, size: int) -> None:
    """Cascades of 200 posts, each post with some 200 characters of its own."""
    n = pl.col("n")
    place = n % CASCADE_SIZE
    parent = pl.when(place > 0).then(n - place + place // 4)
    text = pl.format("{}{} {}", pl.lit(WORDS * 2), n.hash(1), n.hash(2))
    first = 0
    with path.open("wb") as file:
        while path.stat().st_size < size:
            posts(first, first + 20_000, parent, text).write_ndjson(file)
            first += 20_000


def load_and_score(folder: Path, name: str, size: int, detector: str) -> None:
    home, training, table = folder / "home", folder / "training.parquet", folder / "posts.jsonl"
    pl.concat(simulate(60, median_size=20)).write_parquet(training)
    run(home, "load", training)
    run(home, "train", "--dataset", "default", "--detector", detector)
    with table.open("wb") as file:
        for rows in one_cascade(name, size):
            rows.write_ndjson(file)
    report, costs = run(home, "load", table)
    print(f"{name}: load {report['interactions']:,} interactions: {costs}", flush=True)
    _, costs = run(home, "score")
    risk = next(row["risk"] for row in run(home, "verdicts")[0] if row["id"] == str(FIRST_ID))
    print(f"{name}: enrich and score with {detector} (risk {risk:.3f}): {costs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["chain", "wide", "file"])
    parser.add_argument("--detector", default="tfidf")
    parser.add_argument("--scale", type=float, default=1.0)
    given = parser.parse_args()
    for case in given.cases:
        size = int({"chain": DEPTH, "wide": REPOSTS, "file": FILE_BYTES}[case] * given.scale)
        with TemporaryDirectory() as scratch:
            if case != "file":
                load_and_score(Path(scratch), case, size, given.detector)
                continue
            write_large_file(path := Path(scratch) / "posts.jsonl", size)
            report, costs = run(Path(scratch) / "home", "load", path)
            print(f"file: load {path.stat().st_size / 1e9:.2f} GB, {report['stored']:,} rows: {costs}")


if __name__ == "__main__":
    main()

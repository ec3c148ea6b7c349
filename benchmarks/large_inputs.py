"""Time and peak memory of the CLI on a deep chain, a wide cascade and a large file.

Usage: python -m benchmarks.large_inputs [chain] [wide] [file] [--detector csteer] [--scale 0.1]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.measuring import run
from rumorscope.corpus.simulation import simulate

DEPTH, REPOSTS, FILE_BYTES = 50_000, 1_000_000, 2_000_000_000
START = 1_715_587_200
FIRST_ID = 1_790_000_000_000_000_001
CASCADE_SIZE = 200
WORDS = "They say the dam has burst, but the council has said nothing and that photo looks old to me. "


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
    loaded = run(home, "load", table)
    print(f"{name}: load {loaded.result['interactions']:,} interactions: {loaded}", flush=True)
    scored = run(home, "score")
    risk = next(row["risk"] for row in run(home, "verdicts").result if row["id"] == str(FIRST_ID))
    print(f"{name}: enrich and score with {detector} (risk {risk:.3f}): {scored}", flush=True)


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
            loaded = run(Path(scratch) / "home", "load", path)
            print(f"file: load {path.stat().st_size:,} bytes, {loaded.result['stored']:,} rows: {loaded}")


if __name__ == "__main__":
    main()

"""Loads the first cascades of CED into Neo4j three ways, and checks that the graphs are the same.

Usage: python -m benchmarks.neo4j_load [CASCADES] [ROUNDS]. py2neo takes part if it is installed and connects.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import polars as pl
from filelock import FileLock

import rumorscope
from benchmarks.measuring import data_folder
from rumorscope.corpus import Corpus
from rumorscope.store.graph import Write, writes
from rumorscope.store.graph.neo4j import Neo4jGraph
from rumorscope.store.sql import contents
from rumorscope_workers.stack import Stack

BATCH = 10_000
SUMMARY = """
MATCH (a)-[r]->(b)
RETURN type(r) AS type, labels(b)[0] AS target, count(*) AS edges, sum(size(a.key) * size(b.key)) AS keys,
    sum(size(keys(a)) + size(keys(b))) AS properties
ORDER BY type, target
"""


def cascade_writes(corpus: Corpus) -> Iterator[Write]:
    unenriched = corpus.interactions.join(contents.AFFECT.to_frame(), on="id", how="left")
    return writes.cascades("ced", replace(corpus, interactions=unenriched))


def nodes_and_edges(
    corpus: Corpus,
) -> tuple[dict[str, pl.DataFrame], dict[tuple[str, str, str], pl.DataFrame]]:
    """The same rows that the product writes, as tables of nodes and of edges."""
    rows = dict(cascade_writes(corpus))
    news, interactions = rows["add_news"], rows["add_interactions"]
    posted_at = pl.from_epoch(pl.col("epoch").cast(pl.Int64)).alias("posted_at")
    nodes = {
        "User": rows["add_users"],
        "News": news.with_columns(posted_at).drop("user_key"),
        "Interaction": interactions.with_columns(posted_at).drop("user_key", "parent_key"),
    }
    responses = interactions.select("depth", source="key", target="parent_key")
    edges = {
        ("User", "POSTED", "News"): news.select(source="user_key", target="key"),
        ("User", "WROTE", "Interaction"): interactions.select(source="user_key", target="key"),
        ("Interaction", "RESPONDS_TO", "News"): responses.filter(depth=1).drop("depth"),
        ("Interaction", "RESPONDS_TO", "Interaction"): responses.filter(pl.col("depth") > 1).drop("depth"),
    }
    return nodes, edges


def batches(frame: pl.DataFrame) -> Iterator[list[dict[str, Any]]]:
    return (part.to_dicts() for part in frame.iter_slices(BATCH))


def with_rumorscope(graph: Neo4jGraph, url: str, corpus: Corpus) -> None:
    graph.apply("benchmark", "", cascade_writes(corpus))


def with_plain_merge(graph: Neo4jGraph, url: str, corpus: Corpus) -> None:
    nodes, edges = nodes_and_edges(corpus)
    statements = [
        (f"UNWIND $rows AS row MERGE (n:{label} {{key: row.key}}) SET n += row", frame)
        for label, frame in nodes.items()
    ] + [
        (
            f"UNWIND $rows AS row MATCH (a:{source} {{key: row.source}}) "
            f"MATCH (b:{target} {{key: row.target}}) MERGE (a)-[:{kind}]->(b)",
            frame,
        )
        for (source, kind, target), frame in edges.items()
    ]
    for statement, frame in statements:
        for rows in batches(frame):
            graph.driver.execute_query(statement, rows=rows, database_="neo4j")


def with_py2neo(graph: Neo4jGraph, url: str, corpus: Corpus) -> None:
    import py2neo
    from py2neo.bulk import merge_nodes, merge_relationships

    parts = urlsplit(url)
    client = py2neo.Graph(f"bolt://{parts.hostname}:{parts.port}", auth=(parts.username, parts.password))
    nodes, edges = nodes_and_edges(corpus)
    for label, frame in nodes.items():
        for rows in batches(frame):
            merge_nodes(client.auto(), rows, (label, "key"))
    for (source, kind, target), frame in edges.items():
        for rows in batches(frame):
            triples: list[Any] = [(row["source"], {}, row["target"]) for row in rows]
            merge_relationships(client.auto(), triples, kind, (source, "key"), (target, "key"))


def compare(url: str, locks: Path, corpus: Corpus, rounds: int) -> None:
    graph = Neo4jGraph(url, lambda shared: FileLock(locks / "graph"))
    ways: list[Callable[[Neo4jGraph, str, Corpus], None]] = [with_rumorscope, with_plain_merge]
    ways += [with_py2neo] if find_spec("py2neo") else []
    seconds: dict[str, list[float]] = {way.__name__: [] for way in ways}
    summaries = []
    for number in range(rounds + 1):  # the first round, on a part, warms the JVM
        for way in ways.copy():
            graph.replace("benchmark", "", ())
            started = time.perf_counter()
            try:
                way(graph, url, corpus if number else corpus.select(corpus.news["id"].head(len(corpus) // 3)))
            except Exception as error:
                if way is not with_py2neo:
                    raise
                print(f"py2neo does not work with this Neo4j: {type(error).__name__}: {error}")
                ways.remove(way)
                continue
            if number:
                seconds[way.__name__].append(time.perf_counter() - started)
                with graph.reading() as session:
                    summaries.append(session.run(SUMMARY, {}))
    if not all(summary.equals(summaries[0]) for summary in summaries):
        sys.exit(f"The graphs differ: {summaries}")
    print(corpus)
    for way in ways:
        times = seconds[way.__name__]
        ratio = median(times) / median(seconds["with_rumorscope"])
        print(f"{way.__name__:<18}{median(times):7.1f} s{ratio:6.2f} x   {[round(one, 1) for one in times]}")


def main(cascades: int = 400, rounds: int = 3) -> None:
    corpus = rumorscope.read(data_folder("ced"))
    corpus = corpus.select(corpus.news["id"].head(cascades))
    with TemporaryDirectory() as home:
        stack = Stack(Path(home))
        try:
            stack.up()
            compare(stack.urls()["RUMORSCOPE_GRAPH_URL"], Path(home), corpus, rounds)
        finally:
            stack.down()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

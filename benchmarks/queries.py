"""Times each named query, and the pages that read the graph, on the workspace that RUMORSCOPE_* names.

It must hold CED, scored. `--decide` first decides as false each story whose posts are labelled rumours, and
otherwise nothing is changed.
Usage: python -m benchmarks.queries [--decide] [--only TEXT]
"""

import argparse
import os
import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import numpy as np

from benchmarks.measuring import RUMORSCOPE, timed
from benchmarks.visiting import Visitor, serving
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.claims.stories import review
from rumorscope.services.investigate.exploring import explore
from rumorscope.services.investigate.queries import named_queries, run_cypher, run_query
from rumorscope.services.pipeline.ranking import rerank

CASES, REPEATS, OPENED = 20, 5, 8
# Each gives its candidates, the hardest first.
STORIES = "MATCH (s:Story) RETURN s.number ORDER BY s.reach DESC"
ACCOUNTS = "MATCH (u:User)-[:ENGAGED]->() WITH u.id AS id, count(*) AS joined RETURN id ORDER BY joined DESC"
DOMAINS = "MATCH (l:Link) WITH l.domain AS name, count(*) AS links RETURN name ORDER BY links DESC"
LINKS = "MATCH ()-[:SHARES]->(l:Link) WITH l.key AS link, count(*) AS shares RETURN link ORDER BY shares DESC"
HARDEST_ID = {
    "denials": "MATCH (n:News) RETURN n.id ORDER BY n.size DESC LIMIT 1",
    "claim-origin": "MATCH (:News)-[:SAME_CLAIM]->(n:News) "
    "WITH n.id AS id, count(*) AS links RETURN id ORDER BY links DESC LIMIT 1",
    "path-to-root": "MATCH (i:Interaction) RETURN i.id ORDER BY i.depth DESC LIMIT 1",
}
RUMOURS = """MATCH (n:News)-[:PART_OF]->(s:Story) WHERE s.decision IS NULL
WITH s.number AS story, collect(n.id) AS ids,
    avg(CASE WHEN n.label STARTS WITH 'rumo' THEN 1.0 ELSE 0.0 END) AS share
WHERE share > 0.5 RETURN story, ids"""


def decide_rumours(workspace: Workspace) -> None:
    for row in run_cypher(workspace, RUMOURS, rows=10_000).rows:
        review.decide(
            workspace, row["story"], "benchmark", None, "false", [("ced", one) for one in row["ids"]]
        )
    rerank(workspace)


def sample(workspace: Workspace, cypher: str) -> list[Any]:
    """The hardest, and others at random from the thousand hardest."""
    first, *rest = (next(iter(row.values())) for row in run_cypher(workspace, cypher, seconds=120).rows)
    return [first, *random.Random(0).choices(rest or [first], k=CASES - 1)]


def query_cases(
    workspace: Workspace, samples: dict[str, list[Any]]
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    keys = {"story-path": samples["story"], "account-path": [f"weibo:{one}" for one in samples["account"]]}
    for query in named_queries(workspace):
        name, parameters = query["name"], {one["name"] for one in query["parameters"]}
        given = {
            one: value for one, value in (("dataset", "ced"), ("platform", "weibo")) if one in parameters
        }
        if name in keys:
            yield name, [{"from": one, "to": keys[name][place - 1]} for place, one in enumerate(keys[name])]
        elif name in HARDEST_ID:
            yield name, [given | {"id": sample(workspace, HARDEST_ID[name])[0]}] * REPEATS
        elif subjects := parameters & samples.keys():
            yield name, [given | {subject: one} for subject in subjects for one in samples[subject]]
        else:
            yield name, [given] * REPEATS


def page_cases(workspace: Workspace, samples: dict[str, list[Any]]) -> Iterator[tuple[str, list[str]]]:
    def opened(story: int) -> str:
        """Its first post, then the first node that that leads to, and so on."""
        handles: list[str] = []
        for _ in range(OPENED):
            stops = [explore(workspace, {"story": str(story)}, handles).start]
            while stops and stops[0].asked:
                stops[:1] = stops[0].children
            handles += [stop.handle for stop in stops[:1]]
        return "-".join(handles)

    views: dict[str, list[dict[str, Any]]] = {
        "/story": [{"id": one} for one in samples["story"]],
        "/account": [{"platform": "weibo", "id": one} for one in samples["account"]],
        "/domain": [{"name": one} for one in samples["domain"]],
        "/explore from a story": [{"story": one} for one in samples["story"]],
        "/explore from an account": [{"account": f"weibo:{one}"} for one in samples["account"]],
        "/explore from a link": [{"link": one} for one in samples["link"]],
        f"/explore with {OPENED} open": [{"story": one, "open": opened(one)} for one in samples["story"]],
    }
    for name, its in views.items():
        yield name, [f"{name.split()[0]}?{urlencode(view)}" for view in its]


def report(name: str, seconds_for: Callable[[Any], float], cases: Sequence[Any]) -> None:
    first, *rest = (1000 * seconds_for(case) for case in (cases[0], *cases))
    print(
        f"{name:<26}{first:7.0f}{np.median(rest):8.0f}{np.percentile(rest, 95):7.0f}{max(rest):9.0f}",
        flush=True,
    )


def query_seconds(workspace: Workspace, name: str, given: dict[str, Any]) -> float:
    return timed(partial(run_query, workspace, name, given, seconds=120))[1]


def page_seconds(visitor: Visitor, address: str) -> float:
    """The frame and its slowest panel, since a browser asks for the panels at once."""
    frame, *panels = calls = visitor.open(address)
    if failed := [call.name for call in calls if call.has_failed or call.is_waiting]:
        raise SystemExit(f"{address} did not show {', '.join(failed)}")
    return frame.seconds + max(panel.seconds for panel in panels)


def command_seconds(arguments: list[str]) -> float:
    return timed(partial(subprocess.run, [*RUMORSCOPE, *arguments], check=True, capture_output=True))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decide", action="store_true")
    parser.add_argument("--only", default="", help="Time only what has this in its name, such as story or /.")
    options = parser.parse_args()
    with open_workspace() as workspace:
        if options.decide:
            decide_rumours(workspace)
        statements = {"story": STORIES, "account": ACCOUNTS, "domain": DOMAINS, "link": LINKS}
        samples = {name: sample(workspace, statement) for name, statement in statements.items()}
        print(f"{workspace.graph.dialect + ', in ms':<26}  first  median   95th  slowest")
        for name, cases in query_cases(workspace, samples):
            if options.only in name:
                report(name, partial(query_seconds, workspace, name), cases)
        pages = [
            (name, addresses) for name, addresses in page_cases(workspace, samples) if options.only in name
        ]
    with serving(os.environ) as link:
        for name, addresses in pages:
            report(name, partial(page_seconds, Visitor(link)), addresses)
    if not options.only:
        report("the command `query`", command_seconds, [["query", "riskiest"]] * 3)


if __name__ == "__main__":
    main()

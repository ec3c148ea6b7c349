"""Through the pages' callbacks and the HTTP API of a warm server."""

import random
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
import polars as pl

from benchmarks.measuring import embedded_workspace, environment, timed
from benchmarks.speed.inputs import Sample, report
from benchmarks.visiting import Visitor, serving
from rumorscope.corpus import Corpus
from rumorscope.services.workspace import cascades

SCORED, OPENED, SENT = 300, 20, 4


def pages_and_api(sample: Sample) -> None:
    with embedded_workspace(sample.home) as workspace:
        stored = sorted(workspace.sql.values(cascades.stored(sample.name)))
        ids = random.Random(0).sample(stored, min(len(stored), SCORED + 1))
        corpus, _ = cascades.read_cascades(workspace, sample.name, ids)
    new = [_as_new(corpus.select([news_id])) for news_id in ids]
    account = {"platform": corpus.platform, "id": corpus.interactions["user_id"].drop_nulls().mode().min()}

    with serving(environment(sample.home)) as link:
        visitor, within = Visitor(link), {"dataset": sample.name}
        api, page = (partial(_times, sample, interface) for interface in ("API", "page"))

        def call(path: str, body: Any = None) -> Any:
            url = f"{visitor.origin}/api/v1/{path}"
            while (
                answer := visitor.session.request("POST" if body else "GET", url, json=body)
            ).status_code == 503:
                time.sleep(0.1)
            answer.raise_for_status()
            return answer

        def store(posts: list[dict[str, Any]]) -> None:
            run = call("posts", {"posts": posts} | within).json()
            while (state := call(f"runs/{run['id']}").json()["state"]) in ("waiting", "running"):
                time.sleep(0.02)
            if state != "done":
                raise RuntimeError(f"Run {run['id']} is {state}")

        def draw(path: str, view: dict[str, Any]) -> None:
            while any(one.is_waiting for one in visitor.open(f"{path}?{urlencode(view)}")):
                time.sleep(0.1)

        api("score one new cascade", lambda posts: call("score", {"posts": posts} | within), new)
        api("verdicts", call, ["verdicts"] * OPENED)
        api("one cascade", call, (f"cascades/{sample.name}/{quote(one)}" for one in ids[:OPENED]))
        api("query", lambda name: call(name, {"parameters": {}}), ["queries/riskiest"] * 6)
        api("export", call, ["exports/verdicts?format=csv"] * 4)
        page(
            "cascade, all panels", partial(draw, "/cascade"), (within | {"id": one} for one in ids[-OPENED:])
        )
        page("account", partial(draw, "/account"), [account] * 4)
        for path in ("/", "/posts", "/networks", "/patterns", "/models", "/data"):
            page(path.strip("/") or "stories", partial(draw, path), [within] * 4)
        api("store, score and graph one cascade", store, new[:SENT])


def _as_new(cascade: Corpus) -> list[dict[str, Any]]:
    """Its rows under ids that the workspace has never seen."""
    posts = pl.concat([cascade.news.rename({"author": "user_id"}), cascade.interactions], how="diagonal")
    renamed = pl.col("id", "parent_id") + f"-{time.time_ns()}"
    return posts.select(renamed, "user_id", "text", pl.col("time").dt.to_string("iso:strict")).to_dicts()


def _times(
    sample: Sample, interface: str, feature: str, action: Callable[[Any], Any], cases: Iterable[Any]
) -> None:
    first, *warm = (1000 * timed(partial(action, case))[1] for case in cases)
    middle, high = np.percentile(warm, [50, 95])
    report(
        sample.name,
        interface,
        feature,
        f"median {middle:.0f} ms, p95 {high:.0f} ms of {len(warm)}; first {first:.0f} ms",
    )

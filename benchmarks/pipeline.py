"""Time and peak memory of each stage, embedded and with empty caches, beside plain `json.load`.

Usage: python -m benchmarks.pipeline [ced|pheme] [DETECTOR]
"""

import json
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import data_folder, run
from rumorscope.defaults import DETECTOR
from rumorscope.services import open_workspace
from rumorscope.settings import Settings
from rumorscope.store import tables


def parse(files: list[Path]) -> float:
    started = time.perf_counter()
    for file in files:
        with file.open(encoding="utf-8") as opened:
            json.load(opened)
    return time.perf_counter() - started


def main(dataset: str = "ced", detector: str = DETECTOR) -> None:
    files = sorted(data_folder(dataset).rglob("[!.]*.json"))
    parse(files)
    baseline = median(parse(files) for _ in range(5))
    with TemporaryDirectory() as folder:
        home = Path(folder)
        stages = {
            "load": run(home, "load", data_folder(dataset)),
            "enrich": run(home, "enrich"),
            "train": run(home, "train", "--dataset", dataset, "--detector", detector),
        }
        # Training has encoded the posts. Scoring must pay for that too, as it would on new ones.
        with open_workspace(
            Settings(home=home, graph_url=None, database_url=None, broker_url=None)
        ) as workspace:
            workspace.sql.execute(tables.embeddings.delete())
        stages["score"] = run(home, "score")
        stages["load again"] = run(home, "load", data_folder(dataset))
        stages["verdicts"] = run(home, "verdicts")
        stages["show"] = run(home, "show", stages["verdicts"].result[0]["id"])
        stages["query"] = run(home, "query", "riskiest")

    print(stages["load"].result, stages["load again"].result, stages["score"].result, sep="\n")
    print(f"{'json.load':<22}{baseline:8.2f} s")
    rows = [(name, stage.seconds, stage.gigabytes) for name, stage in stages.items()]
    job = [stages[name] for name in ("load", "enrich", "score")]
    rows.append(("load + enrich + score", sum(one.seconds for one in job), max(one.gigabytes for one in job)))
    for name, seconds, gigabytes in rows:
        print(f"{name:<22}{seconds:8.2f} s{seconds / baseline:8.1f} x{gigabytes:7.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])

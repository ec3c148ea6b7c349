"""Small inputs, worker processes, and a whole workspace as one comparable value."""

import math
import os
import random
import signal
import string
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import polars as pl
from polars.testing import assert_frame_equal

from rumorscope.corpus import Records, clean
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.simulation import simulate
from rumorscope.services import current_graph, open_workspace
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.pipeline import graph_sync
from rumorscope.services.review import cases
from rumorscope.services.review.verdicts import dataset_of
from rumorscope.settings import Settings
from rumorscope.store.sql import tables

T0 = datetime(2024, 5, 13, 8, tzinfo=UTC)
FAULTS = Path(__file__).with_name("faults.py")


def post(id, parent=None, at=0, **fields):
    return {"id": id, "parent_id": parent, "time": T0 + timedelta(seconds=at), "user_id": f"by-{id}"} | fields


def records(rows, **names):
    frame = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
    return Records(frame, **names).checked()


def corpus_of(rows):
    return clean(records(rows).posts.select(*POSTS))[0]


def store(workspace, rows, **names):
    return load_records(workspace, [records(rows, **names)])


def add_review(workspace, news_id, decision, reviewer, note=None):
    dataset = dataset_of(workspace, news_id)
    seen = cases.case_of(workspace, dataset, news_id)["version"]
    cases.decide(workspace, dataset, news_id, reviewer, seen, decision, note)


def simulated(cascades=40, seed=0, median_size=12):
    return pl.concat(simulate(cascades, seed, median_size)).drop("planted_stage")


def clear_cut(cascades, seed=0):
    """Only the cascades whose wording fits their label, so that any detector can learn them."""
    rows = simulated(cascades, seed)
    fits = pl.col("text").str.ends_with("!") == (pl.col("label") == "rumour")
    return rows.filter(fits.first().over(pl.col("id").str.split("-").list.first()))


def unlabelled(cascades=5, seed=9):
    return simulated(cascades, seed).with_columns(
        pl.col("id", "parent_id").str.replace("n", "new"), label=None
    )


def separate_workspace(home, **settings):
    """An embedded one, whatever the environment says."""
    return open_workspace(Settings(home=home, graph_url=None, database_url=None, broker_url=None, **settings))


def in_place():
    """An embedded graph is changed in its file, however much has changed."""
    return patch.object(graph_sync, "ANEW_FROM_SHARE", math.inf)


def tiny_encoder(folder):
    """A real sentence-transformers model with random weights, which needs no download."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, "secretly", "hiding", "tonight"]
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder / "bert")
    BertTokenizer(vocab={token: index for index, token in enumerate(vocabulary)}).save_pretrained(
        folder / "bert"
    )
    SentenceTransformer(str(folder / "bert")).save(str(folder / "model"))
    return str(folder / "model")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return result


class Workers:
    """Rumorscope processes, each in its own group so that a kill takes its pool too."""

    def __init__(self, folder):
        self.log, self.processes = folder / "log", []

    def start(self, *arguments, **faults):
        """Runs a command, `worker` by default, with the faults of `faults.py`."""
        environment = os.environ | {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
        command = [sys.executable, FAULTS, *map(str, arguments or ["worker"])]
        with self.log.open("a") as log:
            process = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment, start_new_session=True
            )
        self.processes.append(process)
        return process

    def wait_for(self, workspace):
        wait_until(lambda: workspace.broker.is_served("cpu"))

    def kill(self, process):
        with suppress(ProcessLookupError):
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for process in self.processes:
            self.kill(process)
        if self.log.exists():
            print(self.log.read_text())


def _properties(node, names):
    return ", ".join(f"{node}.{name} AS {name}" for name in names.split())


GRAPH = {
    "users": "MATCH (u:User) RETURN "
    + _properties("u", "key id platform name followers following posts verified verified_type created"),
    "news": "MATCH (n:News) RETURN "
    + _properties(
        "n",
        "key id dataset author posted_at epoch title text label placeholder risk verdict basis size virality"
        " priority flag",
    ),
    "interactions": "MATCH (i:Interaction) RETURN "
    + _properties(
        "i", "key news_key posted_at age kind text depth reach reattached valence emotion stance stage"
    ),
    "posted": "MATCH (a)-[:POSTED]->(b) RETURN a.key AS source, b.key AS target",
    "wrote": "MATCH (a)-[:WROTE]->(b) RETURN a.key AS source, b.key AS target",
    "responds": "MATCH (a)-[:RESPONDS_TO]->(b) RETURN a.key AS source, b.key AS target",
    "engaged": "MATCH (a)-[e:ENGAGED]->(b) RETURN a.key AS source, b.key AS target, "
    + _properties("e", "weight synchrony intensity first_at"),
    "co_engaged": "MATCH (a)-[e:CO_ENGAGED]->(b) RETURN a.key AS source, b.key AS target, "
    + _properties("e", "shared synchrony weight"),
    "same_claim": "MATCH (a)-[:SAME_CLAIM]->(b) RETURN a.key AS source, b.key AS target",
}


def state(workspace):
    """Every node, edge and result, without the clock times and serial numbers of this run."""
    with current_graph(workspace).reading() as session:
        frames = {name: session.run(statement, {}) for name, statement in GRAPH.items()}
    for table in (tables.cascades, tables.stage_features, tables.verdicts, tables.reviews, tables.alerts):
        frame = pl.DataFrame(workspace.sql.rows(table.select()), infer_schema_length=None)
        frames[table.name] = frame.drop("id", "created_at", "probabilities", strict=False)
    return {name: frame.sort(pl.exclude(pl.Float64)) for name, frame in frames.items() if frame.height}


def assert_same(one, other):
    assert one.keys() == other.keys()
    for name in one:
        left, right = (frame.select(c for c in frame if c.count()) for frame in (one[name], other[name]))
        assert_frame_equal(left, right, check_dtypes=False, abs_tol=1e-6, rel_tol=0)


def crowd(stories=40):
    """Stories s0, s1 and so on, which 300 accounts repost at random over a day."""
    dice = random.Random(0)
    reposts = [
        post(
            f"r{n}", f"s{dice.randrange(stories)}", dice.uniform(0, 86_400), user_id=f"u{dice.randrange(300)}"
        )
        for n in range(1500)
    ]
    return [*(post(f"s{n}") for n in range(stories)), *reposts]


def ring(members, fields=lambda story, member: {}):
    """Accounts that answer the first five stories ten seconds after each other."""
    return [
        post(f"{member}-{n}", f"s{n}", 1000 * n + 10 * place, user_id=member, **fields(n, member))
        for n in range(5)
        for place, member in enumerate(members)
    ]

"""`make fixtures`: this version's workspace and backup, and the answers that later ones must find in them.

Once a version is released, its folder never changes. Everything in it is made up.
"""

import json
import lzma
import os
import shutil
import tarfile
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import polars as pl

from install.serving import served
from stored.asking import PASSWORD, ask, risks_by_model, run
from support import clear_cut, unlabelled, wait_until

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name(version("rumorscope"))
CASE = "/api/v1/cases/town/101"

NODES = {
    "User": "key id platform name followers following posts verified",
    "News": "key id dataset posted_at text label event placeholder risk verdict basis size depth virality",
    "Interaction": "key news_key posted_at kind text depth reach reattached valence emotion stance stage",
}
EDGES = {
    "POSTED": "",
    "WROTE": "",
    "RESPONDS_TO": "",
    "ENGAGED": "weight synchrony intensity",
    "CO_ENGAGED": "shared weight",
    "SAME_CLAIM": "similarity matched_by",
}
# Worked out anew at each reading, by code and starter models that may improve.
DERIVED = {"risk_over_time", "cautions", "stale", "scored_at", "grown_at"}
DERIVED |= {"priority", "flag", "reasons", "signals", "is_correction", "variants", "last_hour", "growth"}


def story_of(news_id):
    return ask(f"show {news_id}")["story"]


def questions():
    yield from ("verdicts", "models", "review", "alerts", "fact-checks", "coordination --dataset town")
    yield from ("show 101", "show 111", "show new0", "claims 102", "query longest")
    yield from ("watch list", f"review --story {story_of(102)}", f"review --story {story_of(105)}")
    yield from (f"GET /api/v1/{path}" for path in ("datasets", "runs/1", "exports/features?format=json"))
    yield from (f"GET {CASE}", "GET /api/v1/exports/cascade?format=graphml&id=112")
    query = 'query --limit 9999 --cypher "MATCH {} RETURN {} ORDER BY {}"'.format
    for label, names in NODES.items():
        yield query(f"(n:{label})", ", ".join(f"n.{name} AS {name}" for name in names.split()), "key")
    for label, names in EDGES.items():
        columns = ["a.key AS source", "b.key AS target", *(f"e.{name} AS {name}" for name in names.split())]
        yield query(f"(a)-[e:{label}]->(b)", ", ".join(columns), "source, target")


def stored_part(answer):
    if isinstance(answer, dict):
        return {key: stored_part(value) for key, value in answer.items() if key not in DERIVED}
    return list(map(stored_part, answer)) if isinstance(answer, list) else answer


def fill():
    """Returns an admin's token."""
    profile = pl.col("user_id").str.slice(1).cast(int)
    labelled = clear_cut(30).with_columns(followers=profile * 7, verified=profile % 5 == 0, name="user_id")
    labelled.write_csv("labelled.csv")
    unlabelled(3).write_csv("later.csv")
    run("load labelled.csv later.csv --dataset labelled")
    run("train --dataset labelled --detector fusion")
    run("score")
    run("train --dataset labelled --detector emotion-sequence --set epochs=1 --set hidden=8")
    run("analyze labelled.csv --dataset labelled --detector tfidf")

    run("analyze examples/posts.csv --dataset town")
    run("fact-checks examples/fact-checks.json")
    run("coordination --dataset town")
    run('query --save longest --cypher "MATCH (n:News) RETURN n.id AS id ORDER BY n.size DESC, id LIMIT 3"')
    run('review 111 --decision rumor --reviewer desk-2 --note "大坝完好"')
    run("scheduler --once")

    run("members add desk-1 --role admin", PASSWORD)
    run("members add desk-2 --role reviewer", PASSWORD)
    token = ask("tokens add desk-1 --label nightly")["token"]
    with served(token=token) as server:
        server.ask("POST /sign-in", data={"name": "desk-2", "password": PASSWORD})
        server.ask(f"POST {CASE}/assignments", json={"version": 0, "assignee": "desk-1"})
        server.ask(f"POST {CASE}/notes", json={"note": "Asked the council"})
        server.ask(
            f"POST {CASE}/decisions", json={"version": 1, "decision": "rumour", "note": "An old photo"}
        )
        reply = {
            "id": "late",
            "parent_id": "101",
            "user_id": "u1",
            "time": "2026-03-03T09:00:00Z",
            "text": "Fake",
        }
        server.ask("POST /api/v1/posts", json={"dataset": "town", "posts": [reply]})
        wait_until(lambda: ask("GET /api/v1/runs/1", server)["state"] == "done", 300)
    run(f"regroup {story_of(104)} --into {story_of(105)} --title 'Two posts that the desk merged'")
    run(f"review --story {story_of(102)} --decision false --reviewer desk-1 --note 'One story'")
    run("watch add dam --source bluesky --word dam --server https://bluesky.invalid")
    run("watch pause dam")
    run("enrich")
    return token


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main():
    token = fill()
    with served(token=token) as server:
        answers = {question: stored_part(ask(question, server)) for question in questions()}
    assert all(answers.values()), [question for question, answer in answers.items() if not answer]

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    run("backup backup.zip")
    shutil.copyfile("backup.zip", FOLDER / "backup.zip")
    with tarfile.open(FOLDER / "workspace.tar.xz", "w:xz") as archive:
        archive.add("home", ".", filter=anonymous)
    kept = {"token": token, "answers": answers, "risks": risks_by_model()}
    (FOLDER / "expected.json.xz").write_bytes(lzma.compress(json.dumps(kept).encode()))


if __name__ == "__main__":
    for name in [name for name in os.environ if name.upper().startswith("RUMORSCOPE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["RUMORSCOPE_HOME"] = "home"
        shutil.copytree(ROOT / "examples", "examples")
        main()

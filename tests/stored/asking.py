"""Commands and HTTP requests as a user's program would make them, so that they outlast the code behind."""

import json
import re
import shlex

from typer.testing import CliRunner

from rumorscope.cli import app

PASSWORD = "a made-up password"


def run(command, typed=None):
    done = CliRunner().invoke(app, shlex.split(command), typed, catch_exceptions=False)
    assert done.exit_code == 0, f"{command}: {done.stderr}"
    return done.stdout


def ask(question, server=None):
    """Of a network, only the pseudonyms count."""
    if not question.startswith("GET "):
        return json.loads(run(f"{question} --json"))
    answer = server.ask(question)
    return sorted(set(re.findall(r"account-\w+", answer.text))) if "graphml" in question else answer.json()


def risks_by_model():
    """Has each stored model score the cascades that came after its training."""
    risks = {}
    for model in (row["name"] for row in ask("models")):
        run(f"score --dataset labelled --model {model}")
        verdicts = ask("verdicts --dataset labelled")
        risks[model] = {row["id"]: row["risk"] for row in verdicts if row["label"] is None}
    return risks

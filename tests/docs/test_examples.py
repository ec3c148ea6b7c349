"""Every example in the README and docs/ runs, or is listed here with the reason why it does not."""

import io
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas
import polars as pl
import pytest
from typer.main import get_command

from rumorscope.cli import app
from rumorscope.services.ingest.loading import load
from rumorscope.services.pipeline.analyze import analyse
from support import separate_workspace, simulated

ROOT = Path(__file__).parents[2]
TUTORIAL, REFERENCE = ROOT / "docs/tutorial.md", ROOT / "docs/reference.md"
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {REFERENCE})]

# Of a `rumorscope` command among these, only the options are checked.
NOT_RUN = {
    r"make |pip install |source ": "installs: see tests/install",
    r"export RUMORSCOPE_HOME=": "the tests choose the home",
    r"rumorscope serve|curl ": "needs a running server: see tests/dashboard",
    r"rumorscope (stack|worker)": "needs the servers: see tests/stack",
    r"cd docker|\(umask|echo .*_PASSWORD|done > \.env|docker ": "needs Docker",
    r"rumorscope load CED_Dataset": "needs real data: see tests/readers",
    r"rumorscope (evaluate|experiment) .*--dataset (pheme|ced|twitter15)": "trains for long, on real data",
    r"--set ": "is part of a command",
}


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in fenced if language in languages]


def commands(script):
    """Each on one line, without a variable that it sets or is given."""
    for command in re.findall(r"(?:'[^']*'|\\\n|#.*|[^\n])+", script):
        command = re.sub(r"^\w+=\$\((.*)\)$|^\w+=\S+ ", r"\1", command.strip().replace("\\\n", ""))
        if not command.startswith("#"):
            yield command.removesuffix("&")


def check_options(arguments):
    command = get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    command.make_context("rumorscope", arguments)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder and a workspace, with the files and data sets that the examples speak of."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/fact-checks.json", folder / "feed.json")
    simulated(20).write_csv(folder / "posts.csv")
    pandas.DataFrame({"text": ["The dam has burst"]}).to_pickle(folder / "train.pkl")
    posts = pl.read_csv(ROOT / "examples/posts.csv", infer_schema=False)
    posts.with_columns(pl.col("id", "parent_id").str.replace("^", "1790000000000000")).write_csv(
        folder / "live.csv"
    )
    with separate_workspace(folder / "home") as workspace:
        load(workspace, [folder / "live.csv"], dataset="live")
        analyse(workspace, ["live"])
    return folder


@pytest.fixture
def follow(desk, cli, monkeypatch, tmp_path):
    """Runs a page's examples in order, and gives what each command printed."""
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))

    def follow(page):
        printed = {}
        for language, text in blocks(page, "sh", "python", "cypher", "csv"):
            if language == "python":
                exec(text, {"pandas": pandas})
            elif language == "cypher":
                assert cli("query", "--cypher", text).code == 0
            elif language == "csv":
                Path("example.csv").write_text(text, "utf-8")
                assert not cli("load", "example.csv", "--dry-run", "--json").json["rejected"]
            else:
                printed |= {command: run(command) for command in commands(text)}
        return printed

    def run(command):
        name, *arguments = shlex.split(os.path.expandvars(command), comments=True)
        if not any(re.match(pattern, command) for pattern in NOT_RUN):
            assert name == "rumorscope", f"Add to NOT_RUN: {command}"
            monkeypatch.setattr(sys, "stdin", io.StringIO("a long enough password\n"))
            done = cli(*arguments)
            assert done.code == 0, f"{command}\n{done.err}"
            return done.out
        if name == "rumorscope":
            check_options(arguments)
        return None

    return follow


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != TUTORIAL and blocks(page, "sh", "python", "cypher", "csv")],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(page, follow, monkeypatch):
    monkeypatch.setenv("RUMORSCOPE_HOME", "home")
    follow(page)


def test_the_tutorial_finds_what_it_says(follow, home):
    printed = follow(TUTORIAL)

    def output(start):
        return next(text for command, text in printed.items() if command.startswith(f"rumorscope {start}"))

    listed = re.findall(r"^0\.\d+ +(\w+) +(\d+) +(\d+) ", output("demo"), re.MULTILINE)
    assert listed[:5] == [
        ("repeat", "3", "6"),
        ("repeat", "9", "3"),
        ("disputed", "11", "5"),
        ("disputed", "8", "1"),
        ("claim", "14", "2"),
    ]
    assert "tested it this morning" in output("stories 11")
    assert re.search(r"demo-chat.*\bes\b.*\bpt\b", output("query story-jumps"), re.DOTALL)
    assert "worried-in-mossgate" in output("query story-spreaders")
    assert ", ".join(f"valley-alerts-{number}" for number in range(1, 6)) in output("coordination")
    assert re.search(r"water-5 +\d+ +false \(inherited\)", output("stories 11  "))
    assert re.search(r"valley-truth\.example +2 ", output("query false-domains"))
    assert "worried-in-mossgate" not in (home / "water.html").read_text("utf-8")


def test_no_excuse_outlives_its_example():
    found = [command for page in PAGES for _, text in blocks(page, "sh") for command in commands(text)]
    assert [pattern for pattern in NOT_RUN if not any(re.match(pattern, command) for command in found)] == []

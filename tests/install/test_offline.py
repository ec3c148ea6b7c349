"""The main job when the model hub has nothing to give."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from install.serving import PROGRAM

ROOT = Path(__file__).parents[2]
ANALYZE = [*PROGRAM, "analyze", ROOT / "examples/posts.csv", "--json"]
FETCH = [sys.executable, ROOT / "scripts/fetch_encoder.py"]


@pytest.fixture
def run(empty_host):
    def run(command, **variables):
        environment = os.environ | {"HF_ENDPOINT": empty_host[0]} | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.long
def test_a_model_that_cannot_be_fetched_is_named_with_the_way_round(run, tmp_path):
    done = run(ANALYZE, HF_HUB_CACHE=str(tmp_path))
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    assert "MiniLM" in done.stderr.splitlines()[-1]
    assert "HF_HOME" in done.stderr.splitlines()[-1]


@pytest.mark.long
def test_with_no_network_the_hub_is_not_tried_again_and_again(run, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = run(
            ANALYZE, HF_HUB_CACHE=str(tmp_path), HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}"
        )
    assert (done.returncode, "Retrying" in done.stderr) == (1, False)
    assert "Connect and try again" in done.stderr


@pytest.mark.long
def test_after_set_up_the_hub_is_never_asked_for_the_encoder(run, empty_host):
    """With no network, the hub's client would try each file for 23 seconds."""
    subprocess.run(FETCH, check=True)
    done = run(ANALYZE)
    assert [path for path in empty_host[1] if "MiniLM" in path] == []
    assert len(json.loads(done.stdout)["verdicts"]) == 12

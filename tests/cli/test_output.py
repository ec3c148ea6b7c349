import os
import subprocess
import sys

from support import post, store


def test_a_post_that_the_terminal_cannot_show_stops_nothing(embedded):
    store(embedded, [post("a", text="Dam 大坝")])
    command = [sys.executable, "-m", "rumorscope.cli", "query", "--cypher", "MATCH (n:News) RETURN n.text"]
    printed = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (printed.returncode, b"Dam ??" in printed.stdout) == (0, True), printed.stderr

"""`rumorscope serve` in a process of its own, and a client of it."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import requests

PROGRAM = (sys.executable, "-m", "rumorscope.cli")


class Client(requests.Session):
    def __init__(self, link, token):
        super().__init__()
        self.address, self.trust_env = f"http://{link.netloc}", False
        self.headers["Authorization"] = f"Bearer {token or parse_qs(link.query)['secret'][0]}"

    def ask(self, request, **options):
        method, path = request.split()
        answer = self.request(method, self.address + path, timeout=120, **options)
        assert answer.ok, f"{request}: {answer.text}"
        return answer


@contextmanager
def served(program=PROGRAM, token=None, **options):
    """With no token, the client uses the secret of the link that the server prints."""
    command = [*program, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            with Client(urlsplit(server.stdout.readline().strip()), token) as client:
                yield client
        finally:
            server.terminate()

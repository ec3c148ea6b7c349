"""A team's desk as it is deployed: on Postgres and Neo4j, behind a proxy with TLS."""

import os
import socket
import ssl
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from benchmarks.visiting import serving
from dashboard.browsing import PASSWORD, press, settled, sign_in
from rumorscope.services import open_workspace
from rumorscope.services.admin import access
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.review import cases
from support import post, store


@contextmanager
def tls_proxy(folder, port):
    """Passes each request on to that port of this machine, and gives its own address."""

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            behind = HTTPConnection("127.0.0.1", port)
            behind.request(self.command, self.path, body, {**self.headers, "X-Forwarded-For": "192.0.2.7"})
            answer = behind.getresponse()
            self.send_response(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    file = folder / "proxy.pem"
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*making, "-keyout", file, "-out", file], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.handle_error = lambda *_: (
            None
        )  # a browser drops its first handshake with an unknown certificate
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://localhost:{server.server_port}"
        server.shutdown()


@pytest.fixture
def deployed(servers, tmp_path):
    """The workspace, and its public address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with open_workspace() as workspace, tls_proxy(tmp_path, port) as address:
        rows = [
            post("a", text="The plane’s box is in Düsseldorf", user_id="77"),
            post("r", "a", 5, user_id="88"),
        ]
        store(workspace, [*rows, post("b", text="Roadworks begin", user_id="77", at=60)])
        mirror(workspace)
        for name in ("ana", "ben"):
            access.set_member(workspace, name, "admin", PASSWORD)
        with serving(os.environ | {"RUMORSCOPE_PUBLIC_URL": address}, port):
            yield workspace, address


@pytest.mark.long
def test_sign_in_search_the_review_guard_an_account_and_the_console(deployed, browser):
    workspace, address = deployed
    with browser.new_context(base_url=address, ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto("/posts?search=plane%27s+dusseldorf")
        sign_in(page, "ana")
        expect(page.get_by_text("1–1 of 1 cascade")).to_be_visible()
        assert (page.url.startswith(address), [cookie["secure"] for cookie in context.cookies()]) == (
            True,
            [True],
        )

        page.get_by_role("link", name="The plane’s box").click()
        settled(page, "Cascade")
        cases.decide(workspace, "default", "a", "ben", 0, "true")
        page.get_by_label("Note").fill("Asked the airline")
        press(page, "Add note")
        expect(page.locator("#cascade-history")).to_contain_text("Asked the airline")
        page.get_by_role("radio", name="false").check()
        press(page, "Record decision")
        expect(page.get_by_text("ben changed this case after you read it")).to_be_visible()

        page.get_by_role("link", name="77").click()
        expect(page.locator("#account-posts a.excerpt")).to_have_text(
            ["Roadworks begin", "The plane’s box is in Düsseldorf"]
        )
        expect(page.locator("#account-record .figures")).to_have_text("2cascades begun0cascades joined")

        page.goto("/queries?with-id=a&cypher=MATCH (u)-[:POSTED]->(n:News {id: $id}) RETURN u, n")
        expect(page.get_by_role("gridcell")).to_have_text(
            ["User 77", "News a: The plane’s box is in Düsseldorf"]
        )
        expect(page.get_by_text("The engine is Neo4j")).to_be_visible()
        press(page, "Sign out")
        expect(page).to_have_url("/sign-in")

"""A chat service or a webhook, on loopback."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class ChatStandIn(ThreadingHTTPServer):
    """It answers with each of `statuses` and then with 200. `received` has the bodies that it took."""

    def __init__(self, *statuses):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.received = list(statuses), []
        self.webhook = f"http://127.0.0.1:{self.server_port}/secret-token"
        self.url = f"mmost://127.0.0.1:{self.server_port}/secret-token"  # for RUMORSCOPE_ALERT_URLS
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.received += [body] * (status == 200)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass

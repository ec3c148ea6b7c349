"""The broker's password goes to the server that RUMORSCOPE_BROKER_URL names, and to no other."""

import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from threading import Thread

import pytest

from rumorscope.errors import InputError, Unavailable
from rumorscope.services.jobs.broker import Broker

PASSWORD = "a-made;up-password"


def certificate(folder, name):
    """One file with a self-signed certificate for this name, and its key."""
    file = folder / "server.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", file]
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName={name}"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", file], check=True, capture_output=True)
    return file


@contextmanager
def listening(certificate=None):
    """A server's port, and the first bytes of each connection. It answers with an error."""
    heard = []

    def serve():
        with suppress(OSError):
            while True:
                connection = server.accept()[0]
                heard.append(b"")
                with suppress(OSError), connection:
                    peer = context.wrap_socket(connection, server_side=True) if certificate else connection
                    with peer:
                        heard[-1] = peer.recv(1000)
                        peer.sendall(b"-WRONGPASS no\r\n")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if certificate:
        context.load_cert_chain(certificate)
    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1], heard
        server.shutdown(socket.SHUT_RDWR)


def check(broker):
    broker.check()


def send(broker):
    broker.send("cpu", 1)


def consume(broker):
    with broker._answering(), broker.app.connection_for_read() as connection:
        connection.ensure_connection(max_retries=0)


@pytest.mark.parametrize("use", [check, send, consume])
@pytest.mark.parametrize(
    ("name", "is_trusted", "is_sent"),
    [("IP:127.0.0.1", False, False), ("DNS:other.example", True, False), ("IP:127.0.0.1", True, True)],
)
@pytest.mark.parametrize("trust", ["url", "system"])
def test_the_password_is_sent_only_to_a_verified_server(
    tmp_path, monkeypatch, use, name, is_trusted, is_sent, trust
):
    file = certificate(tmp_path, name)
    if is_trusted and trust == "system":
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
    query = f"?ssl_ca_certs={file}" if is_trusted and trust == "url" else ""
    with listening(file) as (port, heard), pytest.raises(Unavailable) as refusal:
        use(Broker(f"rediss://:{PASSWORD}@127.0.0.1:{port}/0{query}", "workspace"))
    assert heard
    assert (PASSWORD.encode() in b"".join(heard)) == is_sent
    assert ("ssl_ca_certs=FILE" in str(refusal.value)) != is_sent
    assert "made" not in str(refusal.value)


def test_a_misspelt_demand_for_verification_does_not_turn_it_off():
    with pytest.raises(InputError, match="required or none"):
        Broker("rediss://127.0.0.1:1/0?ssl_cert_reqs=require", "workspace")


@pytest.mark.parametrize("use", [send, consume])
def test_celerys_own_variables_change_nothing(monkeypatch, use):
    with listening() as (ours, heard), listening() as (theirs, overheard):
        for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
            monkeypatch.setenv(f"CELERY_{name}", f"redis://127.0.0.1:{theirs}/0")
        for name in ("CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"):
            monkeypatch.setenv(name, "another_program.settings")
        with pytest.raises(Unavailable):
            use(Broker(f"redis://:{PASSWORD}@127.0.0.1:{ours}/0", "workspace"))
    assert (PASSWORD.encode() in heard[0], overheard) == (True, [])

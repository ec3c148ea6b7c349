"""Celery on Valkey or Redis. A message names a job in SQL, so a lost or repeated one does no harm."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

import redis
from celery import Celery
from celery.loaders.base import BaseLoader
from kombu import Connection
from kombu.exceptions import OperationalError

from rumorscope.errors import InputError, StoreDown, Unavailable
from rumorscope.store.urls import without_secrets

RUN_TASK = "rumorscope.run"
HEARTBEAT_SECONDS = 2
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}


class OwnLoader(BaseLoader):
    def read_configuration(self, env: str = "") -> dict[str, Any]:
        return {}


class OwnCelery(Celery):
    """Ignores the `CELERY_*` variables, which Celery puts above its settings and are another program's."""

    backend_cls = "disabled"

    def connection_for_write(self, url: str | None = None, **options: Any) -> Connection:
        return super().connection_for_write(self.conf["broker_url"], **options)

    connection_for_read = connection_for_write


def celery_app(url: str) -> Celery:
    app = OwnCelery("rumorscope", loader=OwnLoader, fixups=[], set_as_current=False)
    app.conf.update(
        broker_url=url.replace(";", "%3B"),  # kombu would take it to separate two URLs
        # Without this, kombu sends the password to whoever answers.
        broker_use_ssl=VERIFIED if urlsplit(url).scheme == "rediss" else False,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_default_queue="cpu",
        task_publish_retry=False,
        # One message at a time, so that an idle worker never waits behind a busy one. What a killed worker
        # held is sent again by the job's driver, which is why late acknowledgement is not needed.
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_pool_start_method="spawn",  # neither CUDA nor Polars survives a fork
        worker_proc_alive_timeout=60,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 10, "max_retries": 0},
    )
    return app


class Broker:
    def __init__(self, url: str, workspace: str) -> None:
        self.name = without_secrets("RUMORSCOPE_BROKER_URL", url)
        if urlsplit(url).scheme not in ("redis", "rediss"):
            raise InputError("RUMORSCOPE_BROKER_URL must start with redis:// or rediss://, for Valkey too")
        if parse_qs(urlsplit(url).query).get("ssl_cert_reqs", ["required"]) not in (["required"], ["none"]):
            # kombu reads a word that it does not know as `none`.
            raise InputError("In RUMORSCOPE_BROKER_URL, ssl_cert_reqs must be required or none")
        self.workspace, self.app = workspace, celery_app(url)
        self.client = redis.Redis.from_url(url, socket_connect_timeout=10, socket_timeout=10)

    def check(self) -> None:
        with self._answering():
            self.client.ping()

    def send(self, queue: str, job: int) -> None:
        with self._answering():
            self.app.send_task(RUN_TASK, (self.workspace, job), queue=queue)

    def waiting(self, queue: str) -> int:
        with self._answering():
            return self.client.llen(queue)

    def announce(self, queue: str) -> None:
        """Record that a worker serves this queue. The record expires, so a worker repeats it."""
        with self._answering():
            self.client.set(self._served(queue), 1, ex=5 * HEARTBEAT_SECONDS)

    def is_served(self, queue: str) -> bool:
        with self._answering():
            return bool(self.client.exists(self._served(queue)))

    def close(self) -> None:
        self.client.close()
        self.app.close()

    def _served(self, queue: str) -> str:
        return f"rumorscope:{self.workspace}:served:{queue}"

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError:
            raise Unavailable(
                f"The broker {self.name} refuses the password in RUMORSCOPE_BROKER_URL"
            ) from None
        except (redis.ConnectionError, redis.TimeoutError, OperationalError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unavailable(
                    f"The broker {self.name} was not sent the password: {error} If your own authority "
                    "signed its certificate, add ?ssl_ca_certs=FILE to RUMORSCOPE_BROKER_URL."
                ) from None
            raise StoreDown(f"The broker {self.name} does not answer: {error}") from None

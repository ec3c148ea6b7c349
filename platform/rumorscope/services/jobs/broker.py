"""Celery on Valkey or Redis. A message names a task in SQL, so a lost or repeated one does no harm."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from rumorscope.errors import InputError, StoreDown, Unavailable
from rumorscope.store.urls import without_secrets

RUN_TASK = "rumorscope.run"
HEARTBEAT_SECONDS = 2


def celery_app(url: str) -> Celery:
    app = Celery("rumorscope", broker=url, set_as_current=False)
    app.conf.update(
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
        broker_transport_options={"socket_connect_timeout": 10},
    )
    return app


class Broker:
    def __init__(self, url: str, workspace: str) -> None:
        self.name = without_secrets("RUMORSCOPE_BROKER_URL", url)
        if urlsplit(url).scheme not in ("redis", "rediss"):
            raise InputError("RUMORSCOPE_BROKER_URL must start with redis:// or rediss://, for Valkey too")
        self.workspace, self.app = workspace, celery_app(url)
        self.client = redis.Redis.from_url(url, socket_connect_timeout=10, socket_timeout=10)

    def check(self) -> None:
        with self._answering():
            self.client.ping()

    def send(self, queue: str, task: int) -> None:
        with self._answering():
            self.app.send_task(RUN_TASK, (self.workspace, task), queue=queue)

    def waiting(self, queue: str) -> int:
        with self._answering():
            return self.client.llen(queue)

    def announce(self, queue: str) -> None:
        """A worker calls this every few seconds."""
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
            raise StoreDown(f"The broker {self.name} does not answer: {error}") from None

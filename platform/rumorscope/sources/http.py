"""Asking a server: within its rate limit, with a bound on each answer's size and time."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, Self, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx2 as httpx

from rumorscope.errors import Unavailable
from rumorscope.readers.documents import parse
from rumorscope.readers.files import MISSHAPEN
from rumorscope.sources import guard

logging.getLogger("httpx2").setLevel(logging.WARNING)  # it logs each address, which may hold a key

USER_AGENT = f"Rumorscope/{version('rumorscope')}"
LARGEST_ANSWER, ANSWER_SECONDS = 16 * 2**20, 20.0
MOST_REDIRECTS = 3
USUAL_WAIT, LONGEST_WAIT = 5.0, 3600.0  # seconds, when told to slow down
RESERVE = 0.1  # of a rate limit, which errands leave for what is new
HINTS = dict.fromkeys((401, 403, 422), " It may want a token, or another one.")

Shape = TypeVar("Shape", dict, list)


class Refused(Unavailable):
    """The server answered with an error. What it said is not repeated, since it may quote a token."""

    def __init__(self, host: str, status: int, body: bytes = b"") -> None:
        phrase = next((known.phrase for known in HTTPStatus if known == status), "")
        super().__init__(f"{host} answered {status} {phrase}.{HINTS.get(status, '')}")
        self.status, self.error = status, None
        with suppress(*MISSHAPEN, RecursionError):
            self.error = parse(body)["error"]

    @property
    def is_gone(self) -> bool:
        """Whether the API itself says that there is no such thing. A proxy's page does not."""
        return self.status in (404, 410) and self.error is not None

    @property
    def may_pass(self) -> bool:
        return self.status >= 500 or self.status in (408, 429)


@dataclass
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Client:
    """For one server. Unless an admin has `named` it, it must be public, as must wherever it redirects."""

    def __init__(self, server: str, named: bool, token: str | None = None) -> None:
        self.server, self.named, self.token = server, named, token
        self.host = httpx.URL(server).host
        self.is_nearly_spent = False
        self._quiet_until = 0.0
        self._pools: dict[str | None, httpx.AsyncClient] = {}
        self._opened = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def json(self, shape: type[Shape], path: str, **parameters: Any) -> Shape:
        given = {name: value for name, value in parameters.items() if value is not None}
        answer = await self.get(httpx.URL(self.server + path, params=given))
        with suppress(ValueError, RecursionError):
            if isinstance(content := parse(answer.body), shape):
                return content
        raise Unavailable(f"{self.host} answered with something else than the JSON that was asked for.")

    async def get(
        self,
        address: httpx.URL | str,
        headers: Mapping[str, str] | None = None,
        largest: int = LARGEST_ANSWER,
        seconds: float | None = None,
    ) -> Answer:
        await asyncio.sleep(self._quiet_until - time.monotonic())
        url, seconds = httpx.URL(address), seconds or ANSWER_SECONDS
        try:
            async with asyncio.timeout(seconds):
                for _ in range(1 + MOST_REDIRECTS):
                    answer = await self._ask(url, headers or {}, largest)
                    if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
                        break
                    url = url.join(answer.headers["location"])
        except TimeoutError:
            raise Unavailable(f"{self.host} did not answer within {seconds:g} seconds.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise Unavailable(f"{self.host} cannot be reached: {cause_of(error)}.") from None
        self._note_limits(answer)
        if answer.status not in (200, 304):
            raise Refused(self.host, answer.status, answer.body)
        return answer

    async def _ask(self, url: httpx.URL, more_headers: Mapping[str, str], largest: int) -> Answer:
        own = httpx.URL(self.server)
        is_own = (url.scheme, url.netloc) == (own.scheme, own.netloc)
        headers = {
            "User-Agent": USER_AGENT,
            "Accept-Encoding": "gzip",
            "Host": url.netloc.decode(),
            **more_headers,
        }
        if self.token and is_own:
            headers["Authorization"] = f"Bearer {self.token}"
        name, proxy = url.raw_host.decode(), proxy_for(url)
        if not (is_own and self.named):
            address = await guard.public_address(name)
            if not proxy:
                url = url.copy_with(host=address)  # so that a second look-up cannot give another
        if proxy not in self._pools:
            pool = httpx.AsyncClient(proxy=proxy, trust_env=False, timeout=None)
            self._pools[proxy] = await self._opened.enter_async_context(pool)
        asking = self._pools[proxy].stream("GET", url, headers=headers, extensions={"sni_hostname": name})
        async with asking as response:
            if response.headers.get("content-encoding", "gzip") not in ("gzip", "identity"):
                raise Unavailable(f"{self.host} answered in an encoding that was not asked for.")
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > largest:
                    raise Unavailable(f"{self.host} answered with more than {largest >> 20} MB.")
            return Answer(response.status_code, response.headers, bytes(body))

    def _note_limits(self, answer: Answer) -> None:
        left, limit = (_limit_header(answer.headers, name) or "" for name in ("remaining", "limit"))
        self.is_nearly_spent = left.isdecimal() and limit.isdecimal() and int(left) < RESERVE * int(limit)
        if answer.status == 429 or left == "0" or "retry-after" in answer.headers:
            self._quiet_until = time.monotonic() + asked_wait(answer.headers)


def proxy_for(url: httpx.URL) -> str | None:
    """Return the proxy that the environment names for this address. Loopback needs none."""
    if url.host in ("localhost", "::1") or url.host.startswith("127.") or proxy_bypass(url.host):
        return None
    return getproxies().get(url.scheme)


def asked_wait(headers: Mapping[str, str]) -> float:
    """Return the seconds that a server asks us to wait. It may name a span, or a time in three ways."""
    stated = headers.get("retry-after") or _limit_header(headers, "reset") or ""
    seconds = USUAL_WAIT
    if stated.replace(".", "", 1).isdecimal():
        seconds = float(stated) - (time.time() if float(stated) > 1e9 else 0)
    for read in (datetime.fromisoformat, parsedate_to_datetime) if not stated.isdecimal() else ():
        with suppress(*MISSHAPEN):
            seconds = read(stated).timestamp() - time.time()
    return min(max(seconds, 0), LONGEST_WAIT)


def _limit_header(headers: Mapping[str, str], name: str) -> str | None:
    return headers.get(f"x-ratelimit-{name}") or headers.get(f"ratelimit-{name}")


def cause_of(error: BaseException) -> str:
    """Say why a connection failed in the system's words, which hold no address."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, OSError) and cause.strerror:
            return (
                "it refused the connection" if isinstance(cause, ConnectionRefusedError) else cause.strerror
            )
        cause = cause.__cause__ or cause.__context__
    return "the connection broke off"

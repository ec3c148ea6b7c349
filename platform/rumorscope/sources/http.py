"""Asking a server: within its rate limit, with a bound on each answer's size and time."""

import asyncio
import os
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, Self
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from rumorscope.errors import InputError, Unavailable
from rumorscope.readers.documents import parse
from rumorscope.readers.files import MISSHAPEN
from rumorscope.sources.guard import PublicResolver

USER_AGENT = f"Rumorscope/{version('rumorscope')}"
LARGEST_ANSWER, ANSWER_SECONDS = 16 * 2**20, 20.0
MOST_REDIRECTS = 3
USUAL_WAIT, LONGEST_WAIT = 5.0, 3600.0  # seconds, when told to slow down
RESERVE = 0.1  # of a rate limit, which errands leave for what is new
HINTS = dict.fromkeys((401, 403, 422), " It may want a token, or another one.")


@dataclass
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def wait(self) -> float:
        """The seconds for which the server asks to be left alone."""
        is_spent = self.status == 429 or _limit_header(self.headers, "remaining") == "0"
        return _asked_wait(self.headers) if is_spent or "retry-after" in self.headers else 0


class Refused(Unavailable):
    """The server answered with an error. What it said is not repeated, since it may quote a token."""

    def __init__(self, host: str, answer: Answer) -> None:
        self.status, self.wait, self.error = answer.status, answer.wait, None
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == self.status), "")
        super().__init__(f"{host} answered {self.status}{phrase}.{HINTS.get(self.status, '')}")
        with suppress(*MISSHAPEN, RecursionError):
            self.error = parse(answer.body)["error"]

    @property
    def is_gone(self) -> bool:
        """Whether the API itself says that there is no such thing. A proxy's page does not."""
        return self.status in (404, 410) and self.error is not None

    @property
    def may_pass(self) -> bool:
        return self.status >= 500 or self.status in (408, 429)


class Client:
    """An HTTP client for one server.

    Unless an admin has `named` the server, it must be public, as must wherever it redirects.
    """

    def __init__(self, server: str, named: bool, token: str | None = None) -> None:
        self.server, self.named, self.token = server, named, token
        self.origin, self.host = URL(server).origin(), URL(server).host or ""
        self.is_nearly_spent = False
        self._quiet_until = 0.0
        self._sessions = {
            True: new_session(),
            False: new_session(PublicResolver()),
        }  # by whether it is trusted

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions.values():
            await session.close()

    async def json[Shape: (dict, list)](self, shape: type[Shape], path: str, **parameters: Any) -> Shape:
        given = {name: value for name, value in parameters.items() if value is not None}
        answer = await self.get(URL(self.server + path).update_query(given))
        with suppress(ValueError, RecursionError):
            if isinstance(content := parse(answer.body), shape):
                return content
        raise Unavailable(f"{self.host} answered with something else than the JSON that was asked for.")

    async def get(
        self,
        address: URL | str,
        headers: Mapping[str, str] | None = None,
        largest: int = LARGEST_ANSWER,
        seconds: float | None = None,
    ) -> Answer:
        await asyncio.sleep(self._quiet_until - time.monotonic())
        url, seconds = URL(address), seconds or ANSWER_SECONDS
        try:
            async with asyncio.timeout(seconds):
                for _ in range(1 + MOST_REDIRECTS):
                    answer = await self._ask(url, headers or {}, largest)
                    if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
                        break
                    url = url.join(URL(answer.headers["location"]))
        except TimeoutError:
            raise Unavailable(f"{self.host} did not answer within {seconds:g} seconds.") from None
        except InputError:
            raise
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise Unavailable(f"{self.host} cannot be reached: {cause_of(error)}.") from None
        self._note_limits(answer)
        if answer.status not in (200, 304):
            raise Refused(self.host, answer)
        return answer

    async def _ask(self, url: URL, headers: Mapping[str, str], largest: int) -> Answer:
        is_own = url.origin() == self.origin
        if self.token and is_own:
            headers = {**headers, "Authorization": f"Bearer {self.token}"}
        is_trusted = is_own and self.named
        if not is_trusted:  # since a proxy, or a host that is a number, would pass the session's resolver by
            await PublicResolver().resolve(url.raw_host or "")
        proxy = proxy_for(url)
        session = self._sessions[is_trusted or bool(proxy)]
        async with session.get(url, headers=headers, proxy=proxy, allow_redirects=False) as response:
            return Answer(response.status, response.headers, await body_of(response, largest))

    def _note_limits(self, answer: Answer) -> None:
        left, limit = (_limit_header(answer.headers, name) or "" for name in ("remaining", "limit"))
        self.is_nearly_spent = left.isdecimal() and limit.isdecimal() and int(left) < RESERVE * int(limit)
        self._quiet_until = time.monotonic() + answer.wait


def new_session(resolver: PublicResolver | None = None, **options: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(resolver=resolver or aiohttp.ThreadedResolver()),
        headers={"User-Agent": USER_AGENT},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        **options,
    )


async def body_of(response: aiohttp.ClientResponse, largest: int = LARGEST_ANSWER) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > largest:
            raise Unavailable(f"{response.url.host} answered with more than {largest >> 20} MB.")
    return bytes(body)


def proxy_for(url: URL) -> str | None:
    """Return the proxy that the environment names for this address. Loopback needs none."""
    host = url.host or ""
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(host):
        return None
    return getproxies().get(url.scheme)


def _asked_wait(headers: Mapping[str, str]) -> float:
    """Return the seconds to wait, from a header that names a span, or a time in one of three formats."""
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
    """Say why a connection failed. The library's own words would quote the address."""
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    if isinstance(error, aiohttp.ClientSSLError):
        return "its certificate or its encryption was not accepted"
    if isinstance(cause, socket.gaierror):
        return "no server has that name"
    return (
        os.strerror(cause.errno).lower()
        if isinstance(cause, OSError) and cause.errno
        else "the connection broke off"
    )

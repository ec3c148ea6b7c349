"""Servers on loopback that answer as Bluesky, Mastodon and fact-check feeds do, or misbehave when told to."""

import asyncio
import logging
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from threading import Thread
from typing import Any, Self
from urllib.parse import parse_qs, unquote, urlsplit

import orjson
from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

Json = dict[str, Any]
Query = dict[str, list[str]]

POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
CID = "bafyreigsh4ganevrnub3ggqpzymbguqpqvpvegmerwe624y6aqt6fs7zxm"
PATHS = {"/subscribe": 1, "/xrpc/network.bsky.jetstream.subscribeEvents": 2}
STALL = Response(0, "", Headers())
SILENT = logging.Logger("stand-in", logging.CRITICAL)


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = content if isinstance(content, bytes) else orjson.dumps(content)
    stated = {"Content-Length": str(len(body)), "Connection": "close"} | (headers or {})
    return Response(status, HTTPStatus(status).phrase, Headers(stated), body)


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


class StandIn:
    """Answers each path in `pages`. Those in `faults` are answered from there first, once for each entry."""

    def __init__(self, host: str = "127.0.0.1") -> None:
        self.host, self.requests = host, list[tuple[float, Request]]()
        self.pages: dict[str, Response] = {}
        self.faults: dict[str, list[Response]] = {}

    def __enter__(self) -> Self:
        async def start() -> Server:
            options: Json = {
                "compression": None,
                "ping_interval": None,
                "logger": SILENT,
                "open_timeout": None,
            }
            return await serve(
                self.stream, self.host, 0, process_request=self._respond, select_subprotocol=_first, **options
            )

        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(start(), self._loop).result()
        self.url = f"http://{self.host}:{next(iter(self._server.sockets)).getsockname()[1]}"
        return self

    def __exit__(self, *_: object) -> None:
        async def stop() -> None:
            self._server.server.close()
            for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def asked(self, start: str = "") -> list[str]:
        return [request.path for _, request in self.requests if request.path.startswith(start)]

    def answer(self, path: str, query: Query, request: Request) -> Response | None:
        """None opens the stream."""
        return self.pages.get(path) or reply({"error": "Not Found"}, 404)

    async def stream(self, connection: ServerConnection) -> None:
        await connection.close()

    async def _respond(self, _: ServerConnection, request: Request) -> Response | None:
        self.requests.append((time.monotonic(), request))
        address = urlsplit(request.path)
        if faults := self.faults.get(path := unquote(address.path)):
            if (fault := faults.pop(0)) is STALL:
                await asyncio.Event().wait()
            return fault
        return self.answer(path, parse_qs(address.query), request)


def _first(_: ServerConnection, offered: Any) -> Any:
    return next(iter(offered), None)


class Bluesky(StandIn):
    """Jetstream in both versions, and the public API. A reader with no cursor gets every event."""

    def __init__(self, versions: Iterable[int] = (1, 2)) -> None:
        super().__init__()
        self.versions = set(versions)
        self.events: list[Json] = []  # as the first version sends them; an event's `seq` is its place plus 1
        self.posts: dict[str, Json] = {}  # that the API knows
        self.floor = 0  # the events before this place are no longer kept
        self.clock: Callable[[], float] = time.time
        # What to send in the place of some frames. None hangs up.
        self.disturb: Callable[[list[bytes]], Iterable[bytes | None]] = lambda frames: frames

    def post(
        self, author: str, text: str, to: str = "", root: str = "", live: bool = True, **more: Any
    ) -> str:
        """Publish a post and return its id. One that is not `live` is known only to the API."""
        record = {"$type": POST, "text": text, "createdAt": iso(self.clock())} | more
        if to:
            record["reply"] = {"root": reference(root or to), "parent": reference(to)}
        uri = (
            self._create(author, POST, record) if live else f"at://{did(author)}/{POST}/old{len(self.posts)}"
        )
        self.posts[uri] = record
        return uri

    def quote(self, author: str, text: str, quoted: str) -> str:
        return self.post(author, text, embed={"$type": "app.bsky.embed.record", "record": reference(quoted)})

    def repost(self, author: str, subject: str) -> str:
        record = {"$type": REPOST, "subject": reference(subject), "createdAt": iso(self.clock())}
        return self._create(author, REPOST, record)

    def delete(self, uri: str) -> None:
        author, collection, key = uri.split("/")[2:]
        self.posts.pop(uri, None)
        self._add(
            author,
            "commit",
            {"rev": "3mptbypveoj2l", "operation": "delete", "collection": collection, "rkey": key},
        )

    def set_account(self, author: str, status: str | None) -> None:
        account = {"did": did(author), "seq": 1, "time": iso(self.clock()), "active": not status}
        self._add(did(author), "account", account | ({"status": status} if status else {}))

    def frame(self, place: int, version: int) -> bytes:
        event = self.events[place]
        if version == 1:
            return orjson.dumps(event)
        kind, shared = (
            event["kind"],
            {"seq": place + 1, "did": event["did"], "time": iso(event["time_us"] / 1e6)},
        )
        content = event[kind] if kind == "commit" else {kind: event[kind]}
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}"} | shared | content
        return orjson.dumps({"$type": "message", "payload": payload})

    def answer(self, path: str, query: Query, request: Request) -> Response | None:
        if PATHS.get(path) in self.versions:
            is_too_old = PATHS[path] == 2 and int(query.get("cursor", ["1" * 16])[0]) <= self.floor
            return reply({"error": "CursorTooOld"}, 400) if is_too_old else None
        match path.rpartition(".")[2]:
            case "getPosts":
                return reply({"posts": [self._view(uri) for uri in query["uris"] if uri in self.posts]})
            case "getProfiles":
                return reply({"profiles": [profile(account) for account in query["actors"]]})
            case "resolveHandle" if query["handle"][0].endswith(".test"):
                return reply({"did": did(query["handle"][0].removesuffix(".test"))})
            case "getPostThread" if query["uri"][0] in self.posts:
                return reply({"thread": self._thread_of(query["uri"][0], 10, with_parents=True)})
            case "getPostThread" | "resolveHandle":
                return reply({"error": "NotFound", "message": "Not found"}, 400)
        return super().answer(path, query, request)

    async def stream(self, connection: ServerConnection) -> None:
        assert connection.request
        address = urlsplit(connection.request.path)
        version, cursor = PATHS[address.path], int(parse_qs(address.query).get("cursor", ["1"])[0])
        place = (
            cursor - 1
            if cursor < 1e15
            else bisect_left(self.events, cursor, key=lambda event: event["time_us"])
        )
        place = max(place, self.floor)
        with suppress(ConnectionClosed):
            while connection.close_code is None:
                end = min(len(self.events), place + 500)
                for frame in self.disturb([self.frame(one, version) for one in range(place, end)]):
                    if frame is None:
                        connection.transport.close()
                        return
                    await connection.send(frame, text=True)
                await asyncio.sleep(0.02 * (end <= place))
                place = max(place, end)

    def _create(self, author: str, collection: str, record: Json) -> str:
        key = f"3m{len(self.events):011x}"
        commit = {"rev": "3mptbypveoj2l", "operation": "create", "collection": collection, "rkey": key}
        self._add(did(author), "commit", commit | {"record": record, "cid": CID})
        return f"at://{did(author)}/{collection}/{key}"

    def _add(self, author: str, kind: str, content: Json) -> None:
        stamp = max(int(self.clock() * 1e6), self.events[-1]["time_us"] + 1 if self.events else 0)
        self.events.append({"did": author, "time_us": stamp, "kind": kind, kind: content})

    def _answers(self, uri: str) -> list[str]:
        return [
            one
            for one, post in self.posts.items()
            if post.get("reply", {}).get("parent", {}).get("uri") == uri
        ]

    def _view(self, uri: str) -> Json:
        record = self.posts[uri]
        return {
            "uri": uri,
            "cid": CID,
            "author": profile(uri.split("/")[2]),
            "record": record,
            "indexedAt": record["createdAt"],
        }

    def _thread_of(self, uri: str, depth: int, with_parents: bool = False) -> Json:
        answers = self._answers(uri)
        node = {
            "$type": "app.bsky.feed.defs#threadViewPost",
            "post": self._view(uri) | {"replyCount": len(answers)},
        }
        if with_parents and (parent := self.posts[uri].get("reply", {}).get("parent")):
            node["parent"] = self._thread_of(parent["uri"], 0, with_parents=True)
        return node | ({"replies": [self._thread_of(one, depth - 1) for one in answers]} if depth else {})


def did(name: str) -> str:
    return f"did:plc:{name}"


def profile(account: str) -> Json:
    return {"did": account, "handle": f"{account.rpartition(':')[2]}.test"}


def reference(uri: str) -> Json:
    return {"uri": uri, "cid": CID}


class Mastodon(StandIn):
    """It shows every status, whatever its visibility, as it would to a token of their author's."""

    def __init__(self, first_id: int = 100) -> None:
        super().__init__()
        self.statuses: dict[str, Json] = {}
        self._next_id = first_id

    def post(self, author: str, text: str, to: str | None = None, **more: Any) -> str:
        """Publish a status and return this server's id for it."""
        self._next_id += 1
        status_id, home = str(self._next_id), f"https://home.test/users/{author}"
        account = {"id": author, "username": author, "acct": f"{author}@home.test", "url": home}
        tags = [
            {"name": word[1:], "url": "https://home.test/tags"} for word in text.split() if word[0] == "#"
        ]
        self.statuses[status_id] = {
            "id": status_id,
            "uri": f"{home}/statuses/{time.time_ns()}",
            "created_at": iso(time.time()),
            "account": account,
            "content": f"<p>{text}</p>",
            "visibility": "public",
            "in_reply_to_id": to,
            "replies_count": 0,
            "tags": tags,
        } | more
        if to:
            self.statuses[to]["replies_count"] += 1
        return status_id

    def answer(self, path: str, query: Query, request: Request) -> Response | None:
        statuses = list(self.statuses.values())
        match path.removeprefix("/api/v1/").split("/"):
            case ["timelines", "tag", tag]:
                return _page(
                    [one for one in statuses if any(tag == its["name"] for its in one["tags"])], query
                )
            case ["accounts", "lookup"]:
                return reply({"id": query["acct"][0].partition("@")[0]})
            case ["accounts", account, "statuses"]:
                return _page([one for one in statuses if one["account"]["id"] == account], query)
            case ["statuses", status_id] if status_id in self.statuses:
                return reply(self.statuses[status_id])
            case ["statuses", status_id, "context"] if status_id in self.statuses:
                below = [one for one in statuses if self.statuses[status_id] in self._above(one)]
                most = None if "Authorization" in request.headers else 60
                return reply(
                    {"ancestors": self._above(self.statuses[status_id]), "descendants": below[:most]}
                )
        return super().answer(path, query, request)

    def _above(self, status: Json) -> list[Json]:
        parent = self.statuses.get(status["in_reply_to_id"])
        return [*self._above(parent), parent] if parent else []


def _page(statuses: list[Json], query: Query) -> Response:
    limit = min(int(query["limit"][0]), 40)
    if "min_id" not in query:
        return reply(statuses[-limit:][::-1])
    return reply([one for one in statuses if int(one["id"]) > int(query["min_id"][0])][:limit][::-1])

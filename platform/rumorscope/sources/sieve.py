"""Picks, from the whole network's events, the posts that match and all that answers them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from rumorscope.corpus.records import LONGEST_ID
from rumorscope.readers.documents import parse
from rumorscope.readers.files import MISSHAPEN
from rumorscope.readers.platforms import bluesky
from rumorscope.readers.rows import Row
from rumorscope.sources.interests import Interests
from rumorscope.sources.ledger import Errand, Haul, Notice, now, parse_rows

POST, REPOST = bluesky.POST, "app.bsky.feed.repost"
ROOT, AUTHOR, REPLIER = "root", "author", "replier"  # errands, the most pressing first
WINDOW = 10.0  # seconds for which a response waits for a post that the stream delivers after it
LONGEST_REWIND = 60.0  # seconds; an event from before that means that the last one's time was wrong
STATES: dict[str, Notice] = dict.fromkeys(("deactivated", "suspended", "takendown"), "hidden account")
STATES["deleted"] = "deleted account"


class Event(NamedTuple):
    time: float
    uri: str  # or an account's DID
    message: str | bytes  # which is parsed again if it is taken, as few are
    targets: tuple[str, ...]  # its root, its parent, and what it quotes or reposts
    matches: bool
    notice: Notice | None


class Sieve:
    """Filters the stream's events. What it takes depends on their order, not on where a batch ends."""

    def __init__(self, interests: Interests) -> None:
        self.interests = interests
        self.events: list[Event] = []  # read, and not yet sifted
        self.marks: list[float] = []  # the time and then the position of each frame since then
        self._waiting: dict[str, list[Event]] = defaultdict(list)  # by the post that they wait for
        self._waited: dict[str, list[Event]] = {}  # the same, in the span before `_since`
        self._since = 0.0

    def read(self, message: str | bytes) -> Any:
        """Parse a frame of either version. Return it if it is no event, such as an error or advice."""
        try:
            frame = parse(message)
            if (event := frame.get("payload")) and "seq" in event:
                commit, cursor = event, event["seq"]
                time = datetime.fromisoformat(event["time"]).timestamp()
            elif "time_us" in frame:
                event, commit, cursor = frame, frame.get("commit"), frame["time_us"]
                time = cursor / 1e6
            else:
                return frame
            self.marks += (time, float(cursor))
            if commit and commit.get("collection") in (POST, REPOST):
                self.events.append(self._commit(time, event["did"], commit, message))
            elif "account" in event and (notice := _state_of(event["account"])):
                self.events.append(Event(time, _uri(event["did"]), message, (), False, notice))
        except (*MISSHAPEN, RecursionError):
            pass
        return None

    def _commit(self, time: float, author: str, commit: dict[str, Any], message: str | bytes) -> Event:
        uri = f"at://{author}/{commit['collection']}/{commit['rkey']}"
        if commit["operation"] == "delete":
            return Event(time, _uri(uri), message, (), False, "deleted post")
        record = commit["record"]
        if commit["collection"] == REPOST:
            return Event(time, uri, message, (_uri(record["subject"]["uri"]),), False, None)
        reply = record.get("reply")
        targets: tuple[str, ...] = (_uri(reply["root"]["uri"]), _uri(reply["parent"]["uri"])) if reply else ()
        if "record" in record.get("embed", ()) and (quoted := bluesky.quoted_in(record["embed"])):
            targets += (_uri(quoted["uri"]),)
        return Event(time, uri, message, targets, self.interests.match(author, record), None)

    def sift(self, events: list[Event], followed: set[str]) -> Haul:
        """Take what matches or answers a `followed` post. That set grows with what is taken."""
        haul = Haul()
        for event in events:
            time, uri, _, targets, matches, notice = event
            if not self._since <= time < self._since + WINDOW:
                self._rotate_waiting(time)
            if notice:
                self._note(event, notice, haul)
            elif matches or uri in followed or not followed.isdisjoint(targets):
                self._take(event, followed, haul)
                continue
            for target in targets or (uri,):
                self._waiting[target].append(event)
        return haul

    def _rotate_waiting(self, time: float) -> None:
        """Begin another span of waiting events, and forget those of the span before the last."""
        if time > self._since or time < self._since - LONGEST_REWIND:
            self._waited, self._waiting, self._since = self._waiting, defaultdict(list), time

    def _note(self, event: Event, notice: Notice, haul: Haul) -> None:
        haul.notices.append((notice, event.uri))
        if notice == "returned account":
            haul.errands.append(Errand(REPLIER, event.uri, now() + timedelta(minutes=1)))

    def _take(self, first: Event, followed: set[str], haul: Haul) -> None:
        """Take the event, and those that were waiting for it or for its root."""
        taken = [first]
        for event in taken:
            if event.notice:
                self._note(event, event.notice, haul)
                continue
            for row in parse_rows(_rows, [event]):
                haul.rows.append(row)
                new = {event.uri, *event.targets[:1]} - followed
                if row.get("kind") != "repost":
                    haul.errands.append(Errand(REPLIER if event.targets else AUTHOR, row["user_id"], now()))
                haul.errands += [Errand(ROOT, uri, now()) for uri in new - {event.uri}]
                followed |= new
                for uri in new:
                    waiting = (*self._waited.pop(uri, ()), *self._waiting.pop(uri, ()))
                    taken += [response for response in waiting if response.time >= first.time - WINDOW]


def wanted_ids(events: list[Event]) -> set[str]:
    """Return the posts of which `sift` must know whether they are followed."""
    ids = {target for event in events if not event.notice for target in event.targets}
    return ids | {event.uri for event in events if not event.notice and REPOST not in event.uri}


def _rows(event: Event) -> Iterator[Row]:
    _uri(event.uri)
    return bluesky.rows(parse(event.message))


def _state_of(account: dict[str, Any]) -> Notice | None:
    return "returned account" if account["active"] else STATES.get(account["status"])


def _uri(stated: Any) -> str:
    if type(stated) is not str or len(stated) > LONGEST_ID or "\0" in stated:
        raise ValueError(stated)
    return stated

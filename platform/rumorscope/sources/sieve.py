"""Picks, from the whole network's events, the posts that match and all that answers them."""

from collections import defaultdict, deque
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from rumorscope.readers.documents import parse
from rumorscope.readers.files import MISSHAPEN
from rumorscope.readers.platforms import bluesky
from rumorscope.sources.interests import Interests
from rumorscope.sources.ledger import Errand, Haul, Notice, now, sound_rows

POST, REPOST = bluesky.POST, "app.bsky.feed.repost"
ROOT, AUTHOR, REPLIER = "root", "author", "replier"  # errands, the most pressing first
WINDOW = 10.0  # seconds for which a response waits for a post that the stream delivers after it
STATES: dict[str, Notice] = dict.fromkeys(("deactivated", "suspended", "takendown"), "hidden account")
STATES["deleted"] = "deleted account"


class Event(NamedTuple):
    time: float
    uri: str  # or an account's DID
    frame: Any = None
    targets: tuple[str, ...] = ()  # its root, its parent, and what it quotes or reposts
    matches: bool = False
    notice: Notice | None = None


class Sieve:
    """What it takes depends on the order of the events alone, and not on where a batch ends."""

    def __init__(self, interests: Interests) -> None:
        self.interests = interests
        self.events: list[Event] = []  # read, and not yet sifted
        self.marks: list[tuple[float, int]] = []  # the time and the cursor of each frame since then
        self._waiting: dict[str, list[Event]] = defaultdict(list)  # by the post that they wait for
        self._in_order: deque[Event] = deque()

    def read(self, message: str | bytes) -> Any:
        """Take in a frame of either version. Return it if it is no event, as an error or advice is not."""
        try:
            frame = parse(message)
            if "time_us" in frame:
                event, cursor = frame, frame["time_us"]
                commit, time = frame.get("commit"), cursor / 1e6
            elif "seq" in (event := frame.get("payload", ())):
                commit, cursor = event, event["seq"]
                time = datetime.fromisoformat(event["time"]).timestamp()
            else:
                return frame
            self.marks.append((time, int(cursor)))
            if commit and commit.get("collection") in (POST, REPOST):
                self._add_commit(time, event["did"], commit, frame)
            elif (account := event.get("account")) and (notice := _state_of(account)):
                self.events.append(Event(time, _uri(event["did"]), notice=notice))
        except (*MISSHAPEN, RecursionError):
            pass
        return None

    def _add_commit(self, time: float, author: str, commit: dict[str, Any], frame: Any) -> None:
        uri = _uri(f"at://{author}/{commit['collection']}/{commit['rkey']}")
        if commit["operation"] == "delete":
            self.events.append(Event(time, uri, notice="deleted post"))
            return
        record = commit["record"]
        if commit["collection"] == REPOST:
            self.events.append(Event(time, uri, frame, (_uri(record["subject"]["uri"]),)))
            return
        reply = record.get("reply")
        references = [reply["root"], reply["parent"]] if reply else []
        if "embed" in record and (quoted := bluesky.quoted_in(record["embed"])):
            references.append(quoted)
        targets = tuple([_uri(reference["uri"]) for reference in references])
        self.events.append(Event(time, uri, frame, targets, self.interests.match(author, record)))

    def sift(self, events: list[Event], followed: set[str]) -> Haul:
        """Take what matches or answers a `followed` post. That set grows with what is taken."""
        haul = Haul()
        for event in events:
            if event.notice:
                haul.notices.append((event.notice, event.uri))
                if event.notice == "returned account":
                    haul.errands.append(Errand(REPLIER, event.uri, now() + timedelta(minutes=1)))
                self._wait(event)
            elif event.matches or event.uri in followed or not followed.isdisjoint(event.targets):
                self._take(event, followed, haul)
            else:
                self._wait(event)
        if events:
            self._stop_waiting(events[-1].time - 2 * WINDOW)
        return haul

    def _take(self, first: Event, followed: set[str], haul: Haul) -> None:
        taken = [first]
        for event in taken:
            if event.notice:
                haul.notices.append((event.notice, event.uri))
                continue
            if not (rows := sound_rows(bluesky.rows, [event.frame])):
                continue
            (row,), new = rows, {event.uri} - followed
            haul.rows.append(row)
            if row.get("kind") != "repost":
                haul.errands.append(Errand(REPLIER if event.targets else AUTHOR, row["user_id"], now()))
            if event.targets and event.targets[0] not in followed:
                haul.errands.append(Errand(ROOT, event.targets[0], now()))
                new.add(event.targets[0])
            followed |= new
            for uri in new:
                taken += [one for one in self._waiting.pop(uri, ()) if one.time >= first.time - WINDOW]

    def _wait(self, event: Event) -> None:
        self._in_order.append(event)
        for target in event.targets or (event.uri,):
            self._waiting[target].append(event)

    def _stop_waiting(self, time: float) -> None:
        over: set[str] = set()
        while self._in_order and not time <= self._in_order[0].time <= time + 4 * WINDOW:
            event = self._in_order.popleft()
            over.update(event.targets or (event.uri,))
        for target in over:
            if kept := [
                event for event in self._waiting.pop(target, ()) if 0 <= event.time - time <= 4 * WINDOW
            ]:
                self._waiting[target] = kept


def wanted_ids(events: list[Event]) -> set[str]:
    """Return the posts of which `sift` must know whether they are followed."""
    ids = {target for event in events if not event.notice for target in event.targets}
    return ids | {event.uri for event in events if not event.notice and REPOST not in event.uri}


def _state_of(account: dict[str, Any]) -> Notice | None:
    return "returned account" if account["active"] else STATES.get(account["status"])


def _uri(stated: Any) -> str:
    if not stated.startswith(("at://", "did:")) or len(stated) > 500 or "\0" in stated:
        raise ValueError(stated)
    return stated

"""The reasons for a cascade's ranking, in sentences that could go to an editor."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict

from rumorscope.decisions import FALSE
from rumorscope.phrases import counted, risk_text, shortened
from rumorscope.signals.known import KnownClaim
from rumorscope.signals.priority import Flag, Signals, flag_of

LONGEST_QUOTE = 160
NOTABLE_REACH, NOTABLE_DESK, NOTABLE_RISK = 10, 0.95, 0.5
NOTABLE_DISPUTE = 0.25  # in a large thread, about one reply in a hundred is mistaken for a denial
VERBS = {"asserts": "repeats", "denies": "contradicts", "mentions": "touches on"}


class Reason(TypedDict):
    kind: str
    summary: str
    url: NotRequired[str]


def reasons_for(signals: Signals) -> list[Reason]:
    """List a cascade's reasons, the one for its flag first. Spread is left to `spread_reasons`."""
    flag = flag_of(signals)
    reasons = list(_reasons(signals, flag))
    return sorted(reasons, key=lambda reason: reason["kind"] != (flag or "unreadable"))


def spread_reasons(reach: int, growth: int, loaded: int) -> list[Reason]:
    if reach < NOTABLE_REACH:
        return []
    if loaded < reach:
        pace = f" About {growth:,} came in the last hour, at its average pace." if growth else ""
        summary = f"The platform counts {reach:,} replies and reposts, with {loaded:,} loaded here.{pace}"
        return [{"kind": "spread", "summary": summary}]
    return [
        {"kind": "spread", "summary": f"It has drawn {reach:,} replies and reposts{_recent(reach, growth)}."}
    ]


def story_spread_reasons(posts: int, reach: int, growth: int) -> list[Reason]:
    if posts < 2:
        return spread_reasons(reach, growth, reach)
    drew = f", which drew {reach:,} replies and reposts{_recent(reach, growth)}" if reach > 1 else ""
    return [{"kind": "spread", "summary": f"It is in {posts:,} posts{drew}."}]


def _recent(reach: int, growth: int) -> str:
    return f", {'all' if growth == reach else f'{growth:,}'} of them in the last hour" if growth else ""


def in_a_line(reasons: list[Reason]) -> str:
    return " ".join(reason["summary"] for reason in reasons)


def _reasons(signals: Signals, flag: Flag | None) -> Iterator[Reason]:
    if flag is None:
        summary = "The post has no words to read." if signals.is_read else "The post has not been read yet."
        yield {"kind": "unreadable", "summary": summary}
    elif flag == "chatter":
        yield {"kind": flag, "summary": "It does not seem to make a claim that could be checked."}
    elif flag == "claim":
        yield {"kind": flag, "summary": "It makes a claim that could be checked."}
    if signals.match:
        yield _known(signals.match, flag)
    if flag not in ("chatter", "correction") and signals.dispute >= NOTABLE_DISPUTE:
        yield {"kind": "disputed" if flag == "disputed" else "replies", "summary": _dispute(signals)}
    if signals.coordinated > 1:
        summary = f"{signals.coordinated:,} accounts that took part often act together, beyond chance."
        yield {"kind": "coordination", "summary": summary}
    if signals.desk >= NOTABLE_DESK and flag not in ("repeat", "correction"):
        yield {"kind": "desk", "summary": "It resembles posts that this desk found false."}
    if signals.risk is not None and signals.risk >= NOTABLE_RISK:
        yield {"kind": "risk", "summary": f"A detector puts its risk at {risk_text(signals.risk)}."}


def _known(match: KnownClaim, flag: Flag | None) -> Reason:
    verb = "corrects" if (match.stance, match.finding) == ("denies", FALSE) else VERBS[match.stance]
    kind = flag if flag in ("repeat", "correction") else "known"
    if match.story:
        claim = f": {_quoted(match.claim)}" if match.claim else "."
        return {"kind": kind, "summary": f"It {verb} a claim that this desk found {match.finding}{claim}"}
    if match.post:
        found = f"which this desk found {match.finding}"
        return {"kind": kind, "summary": f"It {verb} the claim of post {match.post[1]}, {found}."}
    checked = f"rated “{shortened(match.rating, 60)}”" if match.rating else "has checked"
    summary = f"It {verb} a claim that {match.publisher or 'a fact-check'} {checked}: {_quoted(match.claim)}"
    if match.url:
        return {"kind": kind, "summary": f"{summary} {match.url}", "url": match.url}
    return {"kind": kind, "summary": summary}


def _dispute(signals: Signals) -> str:
    replies = counted(signals.replies, "reply", "replies")
    deny = "denies" if signals.denials == 1 else "deny"
    question = "questions" if signals.doubts == 1 else "question"
    if signals.denials:
        summary = f"{signals.denials:,} of {replies} {deny} it"
        summary += f", and {signals.doubts:,} {question} it." if signals.doubts else "."
    else:
        summary = f"{signals.doubts:,} of {replies} {question} it."
    return f"{summary} One says: {_quoted(signals.quote)}" if signals.quote else summary


def _quoted(text: str) -> str:
    return f"“{shortened(' '.join(text.split()), LONGEST_QUOTE)}”"

"""Options that several commands take."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from typer import Argument, Option

from rumorscope.errors import InputError
from rumorscope.signals.priority import FLAGS

LONGEST_SEARCH = 500
SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}

Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Dataset = Annotated[str, Option(help="The data set.")]
AnyDataset = Annotated[str | None, Option(help="Only this data set.")]
NewsId = Annotated[str, Argument(help="The id of the cascade's root post.")]
DetectorName = Annotated[str, Option(help="The detector: see docs/detectors.md.")]
DetectorSettings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A detector's setting.")
]
Suspicious = Annotated[
    list[str] | None, Option(metavar="LABEL", help="A label that counts towards the risk.")
]
Within = Annotated[
    str | None, Option(metavar="AGE", help="Use only what was known at this age: 10m, 1h, 2d.")
]
Limit = Annotated[
    int | None, Option(min=1, max=10**9, help="The most rows. Default: 20, or all with --json.")
]
Flag = Annotated[str | None, Option(help=f"Only those with this flag: {', '.join(FLAGS)}.")]
Since = Annotated[
    str | None, Option(metavar="TIME", help="Only those posted since: 6h, 2d, or 2026-03-02T09:00 in UTC.")
]


def filters(
    dataset: str | None, flag: str | None, since: str | None, search: str | None, only_open: bool
) -> dict[str, Any]:
    """Check the options that the lists of posts and of stories share, and return them as filter fields."""
    if flag and flag.lower() not in FLAGS:
        raise InputError(f"--flag {flag}: choose one of {', '.join(FLAGS)}")
    if len(search or "") > LONGEST_SEARCH:
        raise InputError(f"--search takes up to {LONGEST_SEARCH} characters")
    return {
        "dataset": dataset,
        "flag": flag and flag.lower(),
        "search": search,
        "posted_since": moment(since),
        "status": "open" if only_open else None,
    }


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    if bad := [text for text in given or [] if "=" not in text]:
        raise InputError(f"{flag} {bad[0]}: expected NAME=VALUE")
    return dict(text.split("=", 1) for text in given or [])


def detector_settings(given: list[str] | None) -> dict[str, Any]:
    """Parse `--set` options. A value with commas is a list, and the detector converts the types."""
    return {
        name.replace("-", "_"): text.split(",") if "," in text else text
        for name, text in pairs("--set", given).items()
    }


def age(text: str | None) -> timedelta | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([a-z]+)", text.strip().lower())
    if not found or found[2] not in SECONDS:
        raise InputError(f"--within {text}: expected a number and s, m, h or d, such as 90m")
    return timedelta(seconds=float(found[1]) * SECONDS[found[2]])


def moment(text: str | None) -> datetime | None:
    """Parse --since: an age before now, or a date or time, in UTC unless it has a zone."""
    if text is None:
        return None
    with suppress(InputError, OverflowError):
        return datetime.now(UTC) - (age(text) or timedelta())
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(text.strip().upper())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    raise InputError(
        f"--since {text}: expected an age such as 6h, or a time such as 2026-03-02 or 2026-03-02T09:00"
    )

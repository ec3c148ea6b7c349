"""Exports. Accounts are pseudonymised unless the user asks for names."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from rumorscope.errors import InputError
from rumorscope.exports.networks import NETWORK_FORMATS, Network, as_network
from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.exports.sheets import SHEETS
from rumorscope.services.claims.stories import listing
from rumorscope.services.export import documents, networks, sheets
from rumorscope.services.export.scope import Scope
from rumorscope.services.review.ranked import Filters
from rumorscope.services.workspace import Workspace
from rumorscope.store.files import atomically
from rumorscope.store.sql import Row
from rumorscope.store.sql.tables import now

KEY_FACT = "pseudonym-key"


WHOLE, CASCADE, STORY = "neither --id nor --story", "a cascade's --id", "a --story"


class Kind(NamedTuple):
    formats: tuple[str, ...]
    make: Callable[[Scope], pl.DataFrame | Network | bytes]
    subjects: tuple[str, ...] = (WHOLE,)


KINDS = {
    "verdicts": Kind(tuple(SHEETS), sheets.verdicts, (WHOLE, STORY)),
    "stories": Kind(tuple(SHEETS), sheets.stories),
    "features": Kind(tuple(SHEETS), sheets.features),
    "cascade": Kind(NETWORK_FORMATS, networks.tree, (CASCADE,)),
    "network": Kind(NETWORK_FORMATS, networks.story, (STORY,)),
    "co-engagement": Kind(NETWORK_FORMATS, networks.co_engagement),
    "coordination": Kind(NETWORK_FORMATS, networks.coordination),
    "claims": Kind(NETWORK_FORMATS, networks.claims),
    "reviews": Kind(("json", "jsonld"), documents.claim_reviews, (WHOLE, STORY)),
    "report": Kind(("html",), documents.report, (CASCADE, STORY)),
}


def export(
    workspace: Workspace,
    kind: str,
    format: str,
    dataset: str | None = None,
    news_id: str | None = None,
    names: bool = False,
    filters: Filters | None = None,
) -> bytes:
    """`KINDS` says which formats each kind has. `filters` name a story, or choose and order a list's rows."""
    if kind not in KINDS:
        raise InputError(f"There is no export {kind!r}: choose one of {', '.join(KINDS)}")
    formats, make, subjects = KINDS[kind]
    if format not in formats:
        raise InputError(f"For {kind}, the file's name must end in .{' or .'.join(formats)}")
    story = filters and filters.story
    named = [subject for subject, given in ((CASCADE, news_id), (STORY, story)) if given is not None]
    if len(named) > 1 or next(iter(named), WHOLE) not in subjects:
        raise InputError(f"Exporting {kind} takes {', or '.join(subjects)}")
    if story and dataset and kind != "verdicts":
        raise InputError(f"A story spans data sets, so exporting its {kind} takes no --dataset")
    chosen = {"dataset": dataset, "story": story and listing.summary(workspace, story)["id"]}
    key = None if names else _key(workspace)
    pseudonyms = {row["name"]: Pseudonyms(key, row["platform"]) for row in workspace.datasets(dataset)}
    made = make(Scope(workspace, (filters or Filters()).model_copy(update=chosen), news_id or "", pseudonyms))
    if isinstance(made, Network):
        return as_network(made, format)
    return SHEETS[format](made) if isinstance(made, pl.DataFrame) else made


def file_name(
    workspace: Workspace,
    kind: str,
    format: str,
    dataset: str | None,
    news_id: str | None,
    names: bool,
    story: int | None,
) -> str:
    """A name for a download that tells it from the others, and gives away no more than its content."""
    if story:
        return f"story-{story}-{kind}.{format}"
    case = news_id and Pseudonyms(
        None if names else _key(workspace), workspace.datasets(dataset)[0]["platform"]
    ).post(news_id)
    parts = (
        "case" if kind == "report" else kind,
        dataset,
        case and case[-60:],
        None if case else f"{now():%Y-%m-%d}",
    )
    return re.sub(r"[^\w.-]+", "_", "-".join(filter(None, parts))) + f".{format}"


def export_file(workspace: Workspace, kind: str, file: Path, replace: bool = False, **scope: Any) -> Row:
    """In the format that the file's suffix names."""
    if file.exists() and not replace:
        raise InputError(f"{file} exists already. Name a new file, or pass --force.")
    content = export(workspace, kind, file.suffix.lower().removeprefix("."), **scope)
    with atomically(file) as partial:
        partial.write_bytes(content)
    return {"file": str(file), "bytes": len(content)}


def _key(workspace: Workspace) -> bytes:
    with workspace.lock("setup"):
        return bytes.fromhex(workspace.fact(KEY_FACT) or workspace.set_fact(KEY_FACT, secrets.token_hex(32)))

"""Exports. Accounts are pseudonymised unless the user asks for names."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.tables import TIME
from rumorscope.defaults import UNFAMILIAR
from rumorscope.errors import InputError
from rumorscope.exports.claimreview import as_claim_reviews
from rumorscope.exports.networks import NETWORK_FORMATS, Network, as_network
from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.exports.report import as_report
from rumorscope.exports.sheets import SHEETS
from rumorscope.services.cascades import read_news
from rumorscope.services.cases import review_history
from rumorscope.services.coordination import coordinated_groups
from rumorscope.services.queries import run_query
from rumorscope.services.showing import show
from rumorscope.services.verdicts import TRAINED_ON, ranked_verdicts
from rumorscope.services.workspace import Workspace
from rumorscope.store import tables
from rumorscope.store.files import atomically
from rumorscope.store.sql import Row

KEY_FACT = "pseudonym-key"
STRONGEST_PAIRS = 10_000
VERDICTS = {
    "dataset": str,
    "id": str,
    "risk": float,
    "verdict": str,
    "reason": str,
    "model": str,
    "basis": str,
    "label": str,
}
VERDICTS |= {"interactions": int, "stale": bool, "synthetic": bool, "text": str}


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    dataset: str | None
    news_id: str
    names: dict[str, Pseudonyms]  # for each data set in scope


class Kind(NamedTuple):
    formats: tuple[str, ...]
    make: Callable[[Scope], pl.DataFrame | Network | bytes]
    of_one_cascade: bool = False


def export(
    workspace: Workspace,
    kind: str,
    format: str,
    dataset: str | None = None,
    news_id: str | None = None,
    names: bool = False,
) -> bytes:
    """`KINDS` says which formats each kind has."""
    if kind not in KINDS:
        raise InputError(f"There is no export {kind!r}: choose one of {', '.join(KINDS)}")
    formats, make, of_one_cascade = KINDS[kind]
    if format not in formats:
        raise InputError(f"For {kind}, the file's name must end in .{' or .'.join(formats)}")
    if of_one_cascade != (news_id is not None):
        raise InputError(f"Exporting {kind} {'needs a cascade' if of_one_cascade else 'takes no'} --id")
    key = None if names else _key(workspace)
    pseudonyms = {row["name"]: Pseudonyms(key, row["platform"]) for row in workspace.datasets(dataset)}
    made = make(Scope(workspace, dataset, news_id or "", pseudonyms))
    if isinstance(made, Network):
        return as_network(made, format)
    return SHEETS[format](made) if isinstance(made, pl.DataFrame) else made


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


def _table(scope: Scope, rows: list[Row], schema: dict[str, Any]) -> pl.DataFrame:
    for row in rows:
        names = scope.names[row["dataset"]]
        row |= {"id": names.post(row["id"]), "text": names.text(row.get("text"))}
    return pl.DataFrame(rows, schema)


def _verdicts(scope: Scope) -> pl.DataFrame:
    """A score that predicts nothing is left blank."""
    table = _table(scope, ranked_verdicts(scope.workspace, *scope.names), VERDICTS)
    table = table.with_columns(
        pl.when(pl.col("basis") != TRAINED_ON).then(pl.col("risk", "verdict", "reason"))
    )
    return table.with_columns(pl.when(pl.col("verdict") != UNFAMILIAR).then("risk"))


def _features(scope: Scope) -> pl.DataFrame:
    features, cascades = tables.stage_features, tables.cascades
    numbers = [column for column in features.c if not isinstance(column.type, sa.Text)]
    query = (
        sa.select(
            features.c.dataset, features.c.news_id.label("id"), *cascades.c["posted_at", "label"], *numbers
        )
        .join_from(features, cascades, tables.same_cascade(features, cascades))
        .where(features.c.dataset.in_(scope.names))
        .order_by(*features.primary_key)
    )
    schema = {"dataset": str, "id": str, "posted_at": TIME, "label": str}
    return _table(
        scope, scope.workspace.sql.rows(query), schema | {one.name: one.type.python_type for one in numbers}
    )


def _cascade(scope: Scope) -> Network:
    """An edge goes from a post to its response, the way that the claim travelled."""
    cascade = show(scope.workspace, scope.news_id, scope.dataset)
    names, responses = scope.names[cascade["dataset"]], cascade["interactions"]
    text = "\n".join(filter(None, (cascade["title"], cascade["text"])))
    root = {
        "id": cascade["id"],
        "user_id": cascade["author"],
        "time": cascade["time"],
        "kind": "root",
        "text": text,
    }
    root |= {"age": 0.0, "depth": 0, "reach": len(responses)}
    ids = {row["id"]: names.post(row["id"], row["user_id"]) for row in responses}
    ids[root["id"]] = names.post(root["id"])
    kept = ("time", "age", "kind", "depth", "reach", "valence", "emotion", "stance", "stage")
    nodes = {
        ids[row["id"]]: {name: row.get(name) for name in kept}
        | {"account": names.account(row["user_id"]), "text": names.text(row["text"])}
        for row in (root, *responses)
    }
    return Network(nodes, [(ids[row["parent_id"]], ids[row["id"]], {}) for row in responses], directed=True)


def _accounts(scope: Scope, pairs: list[Row]) -> Network:
    """From rows with a `platform`, an `account`, an `other` and what is known of the pair."""
    by_platform = {names.platform: names for names in scope.names.values()}
    network = Network({}, [], directed=False)
    for pair in pairs:
        names = by_platform[pair.pop("platform")]
        accounts = [names.account(pair.pop(end)) for end in ("account", "other")]
        one, other = ends = [f"{names.platform}:{account}" for account in accounts]
        for end, account in zip(ends, accounts, strict=True):
            network.nodes[end] = {"platform": names.platform, "account": account}
        network.edges.append((one, other, pair))
    return network


def _co_engagement(scope: Scope) -> Network:
    platforms = sorted({names.platform for names in scope.names.values()})
    answers = (
        run_query(
            scope.workspace, "co-engaged", {"platform": one, "limit": STRONGEST_PAIRS}, STRONGEST_PAIRS, 120
        )
        for one in platforms
    )
    return _accounts(scope, [row for answer in answers for row in answer.rows])


def _coordination(scope: Scope) -> Network:
    """Two accounts have one edge, whose `weight` sums the things that they shared under each signal."""
    found = defaultdict(list)
    for group in coordinated_groups(scope.workspace, scope.dataset):
        for pair in group["pairs"]:
            label = f"{group['dataset']}:{group['group']}"
            found[group["platform"], pair["account"], pair["other"]].append(pair | {"group": label})
    pairs = [
        {
            "platform": platform,
            "account": account,
            "other": other,
            "group": some[0]["group"],
            "q": some[0]["q"],
        }
        | {
            "weight": sum(pair["shared"] for pair in some),
            "signals": " ".join(sorted({pair["signal"] for pair in some})),
        }
        for (platform, account, other), some in found.items()
    ]
    return _accounts(scope, pairs)


def _claims(scope: Scope) -> Network:
    links, cascades = tables.claim_links, tables.cascades
    posts = {
        (row["dataset"], row["news_id"]): row
        for row in scope.workspace.sql.rows(cascades.select().where(cascades.c.dataset.in_(scope.names)))
    }
    network = Network({}, [], directed=False)

    def node(dataset: str, news_id: str) -> str:
        post, names = posts[dataset, news_id], scope.names[dataset]
        attributes = {"dataset": dataset, "time": post["posted_at"], "labelled": post["label"]}
        network.nodes[name := f"{dataset}:{names.post(news_id)}"] = attributes | {
            "text": names.text(post["excerpt"])
        }
        return name

    for link in scope.workspace.sql.rows(links.select().order_by(*links.primary_key)):
        one, other = (link["dataset"], link["news_id"]), (link["other_dataset"], link["other_id"])
        if one in posts and other in posts:
            attributes = {"weight": link["similarity"], "matched_by": link["matched_by"]}
            network.edges.append((node(*one), node(*other), attributes))
    return network


def _reviews(scope: Scope) -> bytes:
    """The decision that stands on each cascade."""
    reviews = []
    for dataset, names in scope.names.items():
        standing = {row["news_id"]: row for row in review_history(scope.workspace, dataset=dataset)}
        news = read_news(scope.workspace, dataset, standing)
        for news_id, time, claim in news.select("id", "time", pl.coalesce("title", "text")).rows():
            review = standing[news_id] | {
                "news_id": names.post(news_id),
                "time": time,
                "claim": names.text(claim),
            }
            reviews.append(review | {"note": names.text(review["note"])})
    return as_claim_reviews(reviews)


def _report(scope: Scope) -> bytes:
    cascade = show(scope.workspace, scope.news_id, scope.dataset)
    reviews = review_history(scope.workspace, scope.news_id, cascade["dataset"])
    return as_report(cascade, reviews, scope.names[cascade["dataset"]])


KINDS = {
    "verdicts": Kind(tuple(SHEETS), _verdicts),
    "features": Kind(tuple(SHEETS), _features),
    "cascade": Kind(NETWORK_FORMATS, _cascade, of_one_cascade=True),
    "co-engagement": Kind(NETWORK_FORMATS, _co_engagement),
    "coordination": Kind(NETWORK_FORMATS, _coordination),
    "claims": Kind(NETWORK_FORMATS, _claims),
    "reviews": Kind(("json", "jsonld"), _reviews),
    "report": Kind(("html",), _report, of_one_cascade=True),
}

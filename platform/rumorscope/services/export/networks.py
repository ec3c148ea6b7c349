"""The exports that are networks."""

from collections import defaultdict
from typing import Any

from rumorscope.exports.networks import Network
from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.services import current_graph
from rumorscope.services.export.scope import Scope
from rumorscope.services.investigate.detail import show
from rumorscope.services.investigate.queries import run_query, story_key
from rumorscope.services.pipeline.coordination import coordinated_groups
from rumorscope.store.graph import cypher
from rumorscope.store.sql import Row, tables

STRONGEST_PAIRS = 10_000
POST_FACTS = ("dataset", "time", "reach", "asserts", "language")


def tree(scope: Scope) -> Network:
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


def story(scope: Scope) -> Network:
    """A story's posts, with their authors, audiences and links, and its fact-checks."""
    given = {"story": story_key(scope.workspace, scope.story)}
    with current_graph(scope.workspace).reading() as session:
        posts, engagements, shares, checks = (
            session.rows(one, given) for one in cypher("read/story_network")
        )
    network, written = Network({}, [], directed=True), {}

    def node(kind: str, name: str, **attributes: Any) -> str:
        network.nodes[f"{kind}:{name}"] = {"kind": kind} | attributes
        return f"{kind}:{name}"

    def account(names: Pseudonyms, user_id: str) -> str:
        name = names.account(user_id)
        return node("account", f"{names.platform}:{name}", platform=names.platform, account=name)

    itself = node("story", given["story"], text=scope.across_platforms(posts[0]["title"] if posts else None))
    for row in posts:
        names, facts = scope.names[row["dataset"]], {name: row[name] for name in POST_FACTS}
        post = node(
            "post", f"{row['dataset']}:{names.post(row['id'])}", text=names.text(row["text"]), **facts
        )
        written[f"{row['dataset']}:{row['id']}"] = post, names
        network.edges.append((post, itself, {"kind": "part of"}))
        if row["account"]:
            network.edges.append((account(names, row["account"]), post, {"kind": "posted"}))
    posted = {edge[:2] for edge in network.edges}
    for row in engagements:
        post, names = written[row.pop("post")]
        if (ends := (account(names, row.pop("account")), post)) not in posted:
            network.edges.append((*ends, row | {"kind": "engaged"}))
    for row in shares:
        post, names = written[row["post"]]
        link = node("link", str(names.text(row["link"])), domain=row["domain"])
        network.edges.append((post, link, {"kind": "shares", "weight": row["shares"]}))
    network.edges.extend(
        (node("fact-check", row.pop("key"), **row), itself, {"kind": "checks"}) for row in checks
    )
    return network


def co_engagement(scope: Scope) -> Network:
    platforms = sorted({names.platform for names in scope.names.values()})
    answers = (
        run_query(
            scope.workspace, "co-engaged", {"platform": one, "limit": STRONGEST_PAIRS}, STRONGEST_PAIRS, 120
        )
        for one in platforms
    )
    return _accounts(scope, [row for answer in answers for row in answer.rows])


def coordination(scope: Scope) -> Network:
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


def claims(scope: Scope) -> Network:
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

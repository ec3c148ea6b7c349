"""One account's record: facts, and never a verdict."""

from rumorscope.errors import InputError
from rumorscope.services import current_graph
from rumorscope.services.investigate.coordination import coordinated_groups
from rumorscope.services.investigate.queries import run_query
from rumorscope.services.review import ranked
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row

MOST_LISTED = 500


def account_record(workspace: Workspace, platform: str, account: str) -> Row:
    """Its `profile`, the cascades that it `began` and `joined`, its latest `responses`, and its `groups`."""
    key = f"{platform}:{account}"
    with current_graph(workspace).reading() as session:
        profile, posts = session.read("read/profile", key=key), session.read("read/account_posts", key=key)
    if profile.is_empty():
        raise InputError(f"There is no account with the id {account!r} on {platform}")
    began = sorted({(dataset, news_id) for dataset, post, news_id in posts.rows() if post == news_id})
    joined = {(dataset, news_id) for dataset, post, news_id in posts.rows() if post != news_id}
    given = {"platform": platform, "account": account, "limit": MOST_LISTED}
    responses = run_query(workspace, "account-history", given).rows if joined else []
    keys = [(row["dataset"], row["news_id"]) for row in responses]
    answered = {(row["dataset"], row["id"]): row for row in ranked.summaries(workspace, keys)}
    return {
        "profile": profile.row(0, named=True),
        "began": len(began),
        "joined": len(joined),
        "posts": ranked.summaries(workspace, began[:MOST_LISTED]),
        "responses": [
            row | {"cascade": answered.get(key, {})} for row, key in zip(responses, keys, strict=True)
        ],
        "groups": [
            group
            for group in coordinated_groups(workspace)
            if group["platform"] == platform and account in group["accounts"]
        ],
    }

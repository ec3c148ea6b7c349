"""Salted hashes of what was erased, which keep it out of later loads and out of the rejected rows."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import blake2b

import orjson
import polars as pl
import sqlalchemy as sa

from rumorscope.store import sql
from rumorscope.store.sql.tables import erased

ACCOUNT, POST, DATASET = "account", "post", "dataset"  # the scope of an account is its platform
LINKS = ("id", "parent_id", "news_id")
FIELDS = (*LINKS, "user_id", "raw", "dataset", "platform")
CELL = r"""[^\s,;|"'\\]+"""  # in a line that could not be split into fields


def digests(connection: sa.Connection, kind: str, scope: str, ids: Iterable[str]) -> dict[str, str]:
    """Return each id by its digest."""
    salt = bytes.fromhex(sql.fact(connection, "salt") or "")
    return {
        blake2b(f"{kind} {scope} {one}".encode(), digest_size=16, salt=salt).hexdigest(): one for one in ids
    }


def add(
    connection: sa.Connection,
    kind: str,
    scope: str,
    roots: Mapping[str, str | None],
    request: str,
    version: int,
    expires_at: datetime | None = None,
) -> None:
    """Record these ids, each with the root that takes its answers, if any. `request` is what `lift` takes."""
    common = {"scope": scope, "request": request, "version": version, "expires_at": expires_at}
    rows = [
        common | {"digest": digest, "root": roots[one]}
        for digest, one in digests(connection, kind, scope, roots).items()
    ]
    sql.put(connection, erased, rows)


def find(connection: sa.Connection, kind: str, scope: str, ids: pl.Series) -> dict[str, str | None]:
    """Return the `root` of each of the ids that was erased."""
    wanted = digests(connection, kind, scope, ids.drop_nulls().unique())
    query = sa.select(erased.c.digest, erased.c.root)
    rows = connection.execute(query.filter_by(scope=scope).limit(len(wanted) // 4 + 1)).all()
    if len(rows) > len(wanted) // 4:  # too many to read them all
        rows = [
            row
            for some in sql.among(erased.c.digest, wanted)
            for row in connection.execute(query.where(some))
        ]
    return {wanted[digest]: root for digest, root in rows if digest in wanted}


def screened(connection: sa.Connection, dataset: str, platform: str, posts: pl.DataFrame) -> pl.DataFrame:
    """Drop erased posts, erased accounts' posts, and all that answers an erased cascade."""
    cells = posts["raw"].drop_nulls().str.extract_all(CELL).explode()
    accounts = find(connection, ACCOUNT, platform, pl.concat([posts["user_id"], cells]))
    roots = find(connection, POST, dataset, pl.concat([*(posts[name] for name in LINKS), cells]))
    if not accounts and not roots:
        return posts
    gone = [one for one, root in roots.items() if root is None]
    quotes = pl.col("raw").str.extract_all(CELL).list.eval(pl.element().is_in([*accounts, *gone])).list.any()
    is_erased = pl.col("user_id").is_in(list(accounts)) | pl.col("id").is_in(list(roots)) | quotes
    while gone:
        answers = pl.any_horizontal(pl.col(LINKS).is_in(gone)).fill_null(False)
        posts, gone = posts.filter(~answers), posts.filter(answers)["id"].drop_nulls().to_list()
    return moved_to_roots(posts.filter(~is_erased.fill_null(False)), roots)


def moved_to_roots(posts: pl.DataFrame, roots: Mapping[str, str | None]) -> pl.DataFrame:
    """Make what answered an erased post answer the root of its cascade."""

    def root_of(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(roots, default=None, return_dtype=pl.String)

    return posts.with_columns(
        news_id=pl.coalesce(root_of("news_id"), "news_id", root_of("parent_id")),
        parent_id=pl.coalesce(root_of("parent_id"), "parent_id"),
    )


def is_any(connection: sa.Connection, *scopes: str) -> bool:
    return bool(connection.scalar(sa.select(erased.c.digest).where(erased.c.scope.in_(scopes)).limit(1)))


def parsed(lines: list[bytes]) -> pl.DataFrame:
    """Read rejected rows as `FIELDS`, each with its `line`. A line that is no JSON object is all `raw`."""

    def fields(line: bytes) -> list[str | None]:
        try:
            return [None if one is None else str(one) for one in map(orjson.loads(line).get, FIELDS)]
        except orjson.JSONDecodeError, AttributeError:
            return [line.decode(errors="replace") if name == "raw" else None for name in FIELDS]

    frame = pl.DataFrame(map(fields, lines), dict.fromkeys(FIELDS, pl.String), orient="row")
    return frame.with_row_index("line")


def screened_lines(connection: sa.Connection, lines: list[bytes], since: int) -> list[bytes]:
    """Drop the rejected rows that `screened` would, and those of data sets erased after that version."""
    rows = parsed(lines)
    dropped: set[int] = set()
    scopes = set(connection.scalars(sa.select(erased.c.scope).distinct()))
    for (dataset, platform), alike in rows.group_by("dataset", "platform"):
        (digest,) = digests(connection, DATASET, "", [dataset])
        if connection.scalar(erased.select().where(erased.c.digest == digest, erased.c.version > since)):
            dropped.update(alike["line"])
        for names in [(dataset, platform or dataset)] if dataset else zip(scopes, scopes, strict=True):
            dropped |= set(alike["line"]) - set(screened(connection, *names, alike)["line"])
    return [line for number, line in enumerate(lines) if number not in dropped]

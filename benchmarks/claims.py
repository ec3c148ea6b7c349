"""Links an embedded home's claims anew, and scores the links against files of `news_id` and `claim_group`.

Each file is named after its data set. Embeddings that the home has cached are used, and none is made.
Usage: python -m benchmarks.claims HOME GROUPS.csv...
"""

import sys
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from benchmarks.measuring import embedded_workspace, timed
from rumorscope.services.claims.linking import link_claims
from rumorscope.store.sql import changes, tables
from rumorscope.store.sql.claim_rows import by_dataset

SAMPLE = 15


def main(home: str, *files: str) -> None:
    with embedded_workspace(home) as workspace:
        with workspace.sql.transaction() as connection:
            for table in (tables.claim_links, tables.claims, tables.claim_keys):
                connection.execute(table.delete())
            stored = connection.execute(sa.select(*tables.cascades.c["dataset", "news_id"]))
            for group in by_dataset(map(tuple, stored)):
                changes.note(connection, ["claims"], *group)
        print("All: {}, {:.1f} s, {:.1f} s CPU".format(*timed(lambda: link_claims(workspace))))
        some = tables.claims.update().where(tables.claims.c.id % 256 == 0)
        workspace.sql.execute(some.values(linked=False))
        for what in ("A few", "None"):
            print("{}: {}, {:.2f} s, {:.2f} s CPU".format(what, *timed(lambda: link_claims(workspace))))
        links, posts = (
            pl.DataFrame(workspace.sql.rows(table.select()), infer_schema_length=None)
            for table in (tables.claim_links, tables.cascades)
        )
    texts = posts.select(
        "dataset", "news_id", text=pl.col("excerpt").str.replace_all(r"\s+", " ").str.head(100)
    )
    ends = {"left_on": ["other_dataset", "other_id"], "right_on": ["dataset", "news_id"]}
    links = links.join(texts, on=["dataset", "news_id"]).join(texts, **ends).sort(pl.all())  # type: ignore[arg-type]
    print("Most links from a post:", links.group_by("dataset", "news_id").len()["len"].max())

    for file in map(Path, files):
        groups = pl.read_csv(file, infer_schema=False, columns=["news_id", "claim_group"])
        own = links.filter(dataset=file.stem, other_dataset=file.stem).join(
            groups, on="news_id", maintain_order="left"
        )
        own = own.join(groups, left_on="other_id", right_on="news_id", maintain_order="left")
        crossing = own.filter(pl.col("claim_group") != pl.col("claim_group_right"))
        found = own.filter(pl.col("claim_group") == pl.col("claim_group_right"))["news_id"].n_unique()
        duplicated = groups["claim_group"].is_duplicated().sum()
        print(
            f"\n{file.stem}: {found / duplicated:.1%} of {duplicated:,} posts link into their own group; "
            f"{crossing.height / own.height:.1%} of {own.height:,} links cross groups"
        )
        print_sample(crossing)
    is_chinese = pl.col("text", "text_right").str.contains(r"\p{Han}{2}")
    translations = links.filter(pl.sum_horizontal(is_chinese) == 1)
    print(f"\n{translations.height:,} links join a Chinese post and another")
    print_sample(translations)


def print_sample(links: pl.DataFrame) -> None:
    for link in links.sample(min(SAMPLE, links.height), seed=0).to_dicts():
        print("  {matched_by} {similarity:.2f}: {text} | {text_right}".format(**link))


if __name__ == "__main__":
    main(*sys.argv[1:])

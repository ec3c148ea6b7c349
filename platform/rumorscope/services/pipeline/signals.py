"""Reads the posts and responses of the cascades that changed, for the ranking."""

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.defaults import AFFECT_MODEL
from rumorscope.services import jobs
from rumorscope.services.pipeline.coordination import group_members
from rumorscope.services.review.growth import HOUR, minute_of
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.signals.stated import stated_growth
from rumorscope.store import sql
from rumorscope.store.sql import changes, contents, graph_changes, tables
from rumorscope.store.sql.stances import Counted, read_counted, with_counted


def update_signals(
    workspace: Workspace, dataset: str | None = None, choose: changes.Chooser | None = None
) -> jobs.Outcome:
    is_fresh = sa.exists().where(
        tables.same_cascade(tables.signals, tables.cascades),
        tables.signals.c.revision == tables.cascades.c.revision,
    )
    with changes.taking(workspace.sql, "signals", dataset, choose) as listed:
        work = [
            {"dataset": name, "news_ids": id_batch, "encoder": workspace.settings.text_encoder}
            for name, news_ids in listed.items()
            for wanted in sql.of_cascades(tables.cascades, name, sorted(news_ids))
            for id_batch in cascades.in_tasks(
                workspace, cascades.stored(name).where(wanted, ~is_fresh, ~jobs.is_set_aside("signals"))
            )
        ]
        return jobs.run(workspace, "signals", work)


def store_signals(workspace: Workspace, job: int, dataset: str, news_ids: list[str], encoder: str) -> int:
    """The step that a `gpu` worker runs."""
    from rumorscope.signals.cascades import cascade_signals  # its models are slow to import

    corpus, revisions = cascades.read_cascades(workspace, dataset, news_ids)
    extractors, members = cascades.cached_extractors(workspace), group_members(workspace, dataset)
    found = cascade_signals(corpus, extractors, encoder, members).to_dicts()
    is_own_model = workspace.settings.affect_model != AFFECT_MODEL  # whose stances the user wants to see
    for row in found:
        counted = dict.fromkeys(row.pop("denial_ids"), "deny") | dict.fromkeys(row.pop("doubt_ids"), "query")
        row |= {"revision": revisions[row["news_id"]], "stances": None if is_own_model else counted}
    made = {tables.signals: found, tables.activity: _activity(corpus).to_dicts()}
    with cascades.recording(workspace, dataset, revisions, or_grown=True, any_profile=True) as (
        connection,
        unchanged,
    ):
        before = read_counted(connection, dataset, unchanged)
        for table, rows in made.items():
            sql.delete_cascades(connection, table, dataset, unchanged)
            sql.insert(
                connection, table, [row | {"dataset": dataset} for row in rows if row["news_id"] in unchanged]
            )
        _note_stances(connection, dataset, corpus, before, read_counted(connection, dataset, unchanged))
        changes.note(connection, ["priority"], dataset, unchanged)
    return len(unchanged)


def _note_stances(
    connection: sa.Connection, dataset: str, corpus: Corpus, before: Counted, after: Counted
) -> None:
    """List the replies whose stance in the graph changes."""
    if changed := {one for one in (*before, *after) if before.get(one) != after.get(one)}:
        affect = contents.read(connection, "affect", dataset, changed)["id", "stance"]
        replies = corpus.interactions["id", "news_id", "given_stance"].join(affect, "id")
        old, new = (with_counted(replies, counted)["stance"] for counted in (before, after))
        graph_changes.note(
            connection, "interaction", dataset, replies.filter(old != new)["news_id", "id"].rows()
        )


def _activity(corpus: Corpus) -> pl.DataFrame:
    """Responses by minute, from an hour before each cascade's latest. A time to come is not the latest."""
    posts = pl.concat(
        [
            corpus.news.select("time", news_id="id", responses=0),
            corpus.interactions.select("time", "news_id", responses=1),
            stated_growth(corpus),
        ]
    )
    minute = pl.col("minute")
    latest = minute.filter(minute <= minute_of(tables.now())).max().over("news_id").fill_null(0)
    return (
        posts.drop_nulls("time")
        .group_by("news_id", minute=pl.col("time").dt.epoch("s") // 60)
        .agg(pl.col("responses").sum())
        .filter(minute > latest - HOUR)
    )

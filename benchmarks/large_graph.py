"""Checks that a large embedded graph, extended in place, equals one that was built at once.

python -m benchmarks.large_graph

Run it on each new version of Ladybug. With 0.22's compression on, ten of these ages read as zero, which
smaller graphs do not show.
"""

from math import inf
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl
from polars.testing import assert_frame_equal

from benchmarks.measuring import embedded_workspace
from rumorscope.corpus import Records
from rumorscope.corpus.simulation import simulate
from rumorscope.services import Workspace, current_graph
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.pipeline import graph_sync
from rumorscope.services.pipeline.features import update_features
from rumorscope.store.sql import graph_changes

STATEMENTS = (
    "MATCH (i:Interaction)-[:RESPONDS_TO]->(p) RETURN i.key, p.key, i.age, i.depth, i.reach, i.valence",
    "MATCH (u:User)-[e:ENGAGED]->(n:News) RETURN u.key, n.key, e.weight, e.first_age",
)


def contents(workspace: Workspace) -> list[pl.DataFrame]:
    with current_graph(workspace).reading() as session:
        return [session.run(statement, {}) for statement in STATEMENTS]


def main() -> None:
    rows = pl.concat(simulate(1500, 3, 100)).drop("planted_stage").sample(fraction=1, shuffle=True, seed=1)
    with TemporaryDirectory() as home, embedded_workspace(home) as workspace:
        for part in (rows.slice(340), rows.slice(40, 300), rows.head(40)):
            load_records(workspace, [Records(part).checked()])
            update_features(workspace)
            with patch.object(graph_sync, "ANEW_FROM_ROWS", inf):
                extended = contents(workspace)
        with workspace.sql.transaction() as connection:
            graph_changes.note_everything(connection)
        for found, at_once in zip(extended, contents(workspace), strict=True):
            assert_frame_equal(found, at_once, check_row_order=False)
            print(f"{found.height:,} rows are equal")


if __name__ == "__main__":
    main()

"""A whole Ladybug graph at once. One COPY of all a table's rows is several times quicker than many."""

import glob
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rumorscope.store import bundled
from rumorscope.store.graph import Write, cypher
from rumorscope.store.graph.ladybug import POOL_BYTES_A_TEXT_BYTE, text_bytes
from rumorscope.store.spill import Spill

ORDER = (
    "add_users",
    "set_profiles",
    "add_news",
    "set_results",
    "add_claim_links",
    "add_interactions",
    "add_engagements",
    "add_co_engagement",
    "add_domains",
    "add_links",
    "add_shares",
    "add_stories",
    "add_story_posts",
    "add_fact_checks",
    "add_checks",
    "add_groups",
    "add_members",
)
REPEATED = ("add_users", "add_domains", "add_links", "add_fact_checks")  # with every batch that they are in
KEY_GROUPS = 8
POOL_BYTES_A_NODE = 160  # the key indexes must fit, or each edge costs a read from disk
POOL_BYTES_AN_ENGAGEMENT = 230  # those into 131,072 cascades are in memory at once


class Bulk:
    """The writes' rows as Parquet files in a folder, and the bytes of buffer pool that they need."""

    def __init__(self, folder: Path, writes: Iterable[Write]) -> None:
        self.folder, self.rows, longest = folder, Counter[str](), 0
        repeated = {name: Spill(folder) for name in REPEATED}
        for name, rows in writes:
            if name in repeated:
                repeated[name].add(rows, rows["key"].hash() % KEY_GROUPS)
            else:
                self._keep(name, rows)
                longest = max(longest, text_bytes(rows))
        for name, spill in repeated.items():
            for group in spill.groups:
                self._keep(name, spill.take(group).unique("key"))
        nodes = sum(self.rows[name] for name in ("add_users", "add_interactions", "add_links"))
        by_rows = max(POOL_BYTES_A_NODE * nodes, POOL_BYTES_AN_ENGAGEMENT * self.rows["add_engagements"])
        self.pool = by_rows + POOL_BYTES_A_TEXT_BYTE * longest

    def statements(self) -> Iterator[str]:
        """Those of `load/ladybug/bulk/`, or else the usual ones, with the files in the place of `$rows`."""
        for name in sorted(self.rows, key=ORDER.index):
            has_own = (bundled("cypher") / f"load/ladybug/bulk/{name}.cypher").exists()
            files = json.dumps(f"{glob.escape(str(self.folder))}/{name}-*.parquet", ensure_ascii=False)
            for statement in cypher(f"load/ladybug/{'bulk/' * has_own}{name}"):
                yield statement.replace("$rows", files)

    def _keep(self, name: str, rows: pl.DataFrame) -> None:
        if rows.height:
            path = self.folder / f"{name}-{self.rows[name]:012}.parquet"
            rows.write_parquet(path, compression="lz4", statistics=False, row_group_size=50_000)
            self.rows[name] += rows.height

"""What is left of a post, wherever a workspace could hold it."""

import sqlalchemy as sa

from rumorscope.store.sql import contents, tables
from rumorscope.store.sql.packing import zstd
from support import state


def everything(workspace):
    """All that the files, the tables and the graph hold, as text."""
    files = [path for path in workspace.home.rglob("*") if path.is_file()]
    texts = [str(path.read_bytes()) for path in files]
    texts += [str(workspace.sql.rows(table.select())) for table in tables.metadata.sorted_tables]
    texts += [
        str(zstd.decompress(value.partition(b"\n")[2]))
        for name, (table, _) in contents.PACKED.items()
        for value in workspace.sql.values(sa.select(table.c[name]))
    ]
    texts += [frame.write_json() for frame in state(workspace).values()]
    return " ".join(texts).lower().replace("secrets", "")  # a name in the schema

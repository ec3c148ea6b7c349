"""A cascade's rows as one value: a line of column names, then a compressed Arrow record batch.

Columns that are all null are left out, so a schema may gain some. A column's name and type never change.
"""

from collections.abc import Iterable
from compression import zstd
from functools import cache
from itertools import groupby

import polars as pl
import pyarrow as pa

from rumorscope.corpus.tables import conform, empty, filled
from rumorscope.errors import Unavailable

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def pack(frame: pl.DataFrame, schema: pl.Schema, by: str, news_ids: Iterable[str]) -> list[bytes]:
    """Return a value for each cascade. The column `by` names a row's cascade, whose rows lie together."""
    spans, start = {}, 0
    for run in frame[by].rle().to_list():
        spans[run["value"]] = (start, run["len"])
        start += run["len"]
    columns = filled(conform(frame, schema))
    batch, header = _arrow(columns), f"{','.join(columns.columns)}\n".encode()
    return [header + _compressed(batch.slice(*spans.get(one, (0, 0)))) for one in news_ids]


def repacked(value: bytes, schema: pl.Schema) -> bytes:
    """Return a value of 0.1.0 with a header, and without the bytes that it carries of other cascades."""
    batch = pa.ipc.read_record_batch(zstd.decompress(value), _arrow_schema(tuple(schema.items())))
    return f"{','.join(schema)}\n".encode() + _compressed(batch)


def _compressed(batch: pa.RecordBatch) -> bytes:
    """Copy the rows first: a slice is serialised with bytes of its neighbours, which `forget` would miss."""
    return zstd.compress(pa.concat_batches([batch]).serialize(), options=_OPTIONS)


def unpack(values: Iterable[bytes], schema: pl.Schema) -> pl.DataFrame:
    tables = []
    for header, alike in groupby((value.partition(b"\n") for value in values), lambda parts: parts[0]):
        try:
            stored = _arrow_schema(tuple((name, schema[name]) for name in header.decode().split(",")))
            batches = [pa.ipc.read_record_batch(zstd.decompress(body), stored) for _, _, body in alike]
        except zstd.ZstdError, pa.ArrowException, KeyError, UnicodeError:
            raise Unavailable(
                "The database holds a damaged cascade. Run `rumorscope rebuild`, or restore a backup."
            ) from None
        tables.append(pa.Table.from_batches(batches, stored))
    if not tables:
        return empty(schema)
    return conform(pl.DataFrame(pa.concat_tables(tables, promote_options="default").combine_chunks()), schema)


def latest(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the last row of each id."""
    return rows.filter(rows["id"].is_last_distinct())


@cache
def _arrow_schema(columns: tuple[tuple[str, pl.DataType], ...]) -> pa.Schema:
    return _arrow(pl.Schema(columns).to_frame()).schema


def _arrow(frame: pl.DataFrame) -> pa.RecordBatch:
    """Convert without string views, a slice of which would carry all the texts along."""
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)

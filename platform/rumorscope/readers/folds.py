"""A file of folds: `news_id`, and a column for each way to split."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers.columns import key
from rumorscope.readers.delimited import from_text
from rumorscope.readers.files import reading
from rumorscope.readers.formats import HEAD_CHARACTERS
from rumorscope.readers.grids import Grid
from rumorscope.readers.ids import Ids
from rumorscope.readers.streams import open_text


def read_folds(file: Path, column: str) -> pl.DataFrame:
    """Read one column of folds as `news_id` and `fold`. Ids are tidied as in a load, so that they match."""

    def familiarity(names: Sequence[str]) -> int:
        return len({key("news_id"), key(column)} & set(map(key, names)))

    def pick(grid: Grid) -> pl.DataFrame:
        names = {key(name): name for name in grid.names}
        if missing := [name for name in ("news_id", column) if key(name) not in names]:
            raise InputError(f"{file}: no column {missing[0]!r} among {', '.join(grid.names[:15])}")
        return grid.pick(
            id=names[key("news_id")], fold=column if column in grid.names else names[key(column)]
        )

    with reading(file, "a table of folds"), open_text(file, None) as text:
        if not (head := text.read(HEAD_CHARACTERS)).strip():
            raise InputError(f"{file}: the file is empty")
        rows = pl.concat(map(pick, from_text(file, text, head, familiarity)))
    if (faulty := rows.drop_nulls("problem")).height:
        raise InputError(f"{file}, line {faulty['line'][0]}: {faulty['problem'][0]}")
    rows = Ids(str(file), {"id": "news_id"}).tidied(rows).drop_nulls("id")
    fold = pl.col("fold").str.strip_chars().replace("", None)
    folds = rows.select(news_id="id", fold=fold).unique(maintain_order=True)
    if len(repeated := folds["news_id"].filter(folds["news_id"].is_duplicated())):
        raise InputError(f"{file}: {repeated[0]} is in more than one fold")
    return folds

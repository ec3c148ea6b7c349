"""A table as CSV, Excel, Parquet or JSON. In a spreadsheet, text stays text."""

from collections.abc import Callable
from io import BytesIO

import polars as pl

from rumorscope.errors import InputError

EXCEL_ROWS = 1_048_575


def inert(text: pl.Expr) -> pl.Expr:
    """Put a quote before any text that a spreadsheet would run as a formula."""
    is_formula = text.str.contains(r"^\s*[=+@＝＋＠－-]|^[\t\r]") & ~text.str.contains(r"^-\d+$")
    return pl.when(is_formula).then("'" + text).otherwise(text).name.keep()


def as_csv(table: pl.DataFrame) -> bytes:
    """Write CSV with formulas escaped, and with the byte order mark that Excel needs to read UTF-8."""
    texts = [inert(pl.col(name)) for name, dtype in table.schema.items() if dtype == pl.String]
    return (
        table.with_columns(texts).write_csv(include_bom=True, datetime_format="%Y-%m-%dT%H:%M:%SZ").encode()
    )


def as_excel(table: pl.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    if table.height > EXCEL_ROWS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS:,} rows, and there are {table.height:,}. Export CSV or Parquet."
        )
    options = {"in_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    with Workbook(file := BytesIO(), options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as workbook:
        sheet, text = workbook.add_worksheet(), workbook.add_format({"num_format": "@"})
        # The default would guess at formulas and links.
        sheet.add_write_handler(
            str, lambda _, row, column, value, *__: sheet.write_string(row, column, value, text)
        )
        for number, row in enumerate([table.columns, *table.iter_rows()]):
            sheet.write_row(number, 0, row)
        sheet.set_column(0, table.width - 1, 20)
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def as_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(file := BytesIO())
    return file.getvalue()


SHEETS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    "csv": as_csv,
    "xlsx": as_excel,
    "parquet": as_parquet,
    "json": lambda table: table.write_json().encode(),
}

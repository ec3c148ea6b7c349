"""Getting cascades in, and their features up to date."""

import sys

import typer

from rumorscope.cli import options, reading
from rumorscope.cli.output import changed_workspace, opened_workspace, print_result, say
from rumorscope.cli.results import describe_set_aside
from rumorscope.errors import InputError

BYTES_AT_ONCE = 2**20

commands = typer.Typer()


@commands.command()
def load(
    paths: reading.Paths,
    as_json: options.Json = False,
    dataset: reading.Into = None,
    platform: reading.Platform = None,
    format: reading.Format = None,
    column: reading.Columns = None,
    label: reading.Labels = None,
    timezone: reading.Timezone = None,
    dayfirst: reading.DayFirst = None,
    encoding: reading.Encoding = None,
    replace: reading.Replace = False,
    dry_run: reading.DryRun = False,
) -> None:
    """Read files, folders or archives into the workspace. What is there already is left alone."""
    from rumorscope.services.ingest.loading import load
    from rumorscope.services.ingest.previewing import preview

    how = reading.read_options(format, column, label, timezone, dayfirst, encoding, replace)
    if dry_run:
        with opened_workspace() as workspace:
            print_result(preview(workspace, paths, how, dataset, platform), as_json, reading.describe_preview)
    else:
        with changed_workspace() as workspace:
            print_result(load(workspace, paths, how, dataset, platform), as_json, reading.describe_load)


@commands.command()
def enrich(dataset: options.AnyDataset = None, as_json: options.Json = False) -> None:
    """Bring affect, stages, shapes, edge weights and claim links up to date."""
    from rumorscope.services.pipeline.features import enrich

    def describe(result: dict[str, int]) -> None:
        say(f"Enriched {result['enriched']:,} cascades.")
        describe_set_aside(result)

    with changed_workspace() as workspace:
        print_result(enrich(workspace, dataset), as_json, describe)


@commands.command()
def affect(as_json: options.Json = True) -> None:
    """Score each line of standard input: one JSON object a line, with valence, emotions and stance."""
    import polars as pl

    from rumorscope.affect import EMOTIONS, load_model, own_words
    from rumorscope.features.extractors import labelled
    from rumorscope.settings import current_settings

    model = load_model(current_settings().affect_model)
    # Whatever has arrived, to the end of a line: a file goes in bulk, and a typed line is answered at once.
    while chunk := sys.stdin.buffer.read1(BYTES_AT_ONCE):  # type: ignore[union-attr]
        chunk += b"" if chunk.endswith(b"\n") else sys.stdin.buffer.readline()
        try:
            texts = pl.DataFrame({"text": chunk.decode("utf-8-sig").removesuffix("\n").split("\n")})
        except UnicodeDecodeError:
            raise InputError("Standard input is not UTF-8 text") from None
        scores = labelled(model.score(texts.select(own_words(pl.col("text"))).to_series()))
        rows = scores.select("valence", "emotion", pl.struct(EMOTIONS).alias("emotions"), "stance")
        print(rows.write_ndjson(), end="", flush=True)

"""A report of experiments: as a frame, CSV, LaTeX, or one HTML file that needs no network."""

import json
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.errors import InputError
from rumorscope.evaluation.latex import latex_table

AS_SET = ("compare", "as set")
INTERVAL = "its 95% interval"
WITH_INTERVALS = ("macro_f1", "accuracy", "roc_auc")
SCORES = {
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "calibration_error": "calibration error",
}


class Report(dict[str, Any]):
    """An experiment's `settings` and `splits`, fit for JSON, with the forms that a paper needs."""

    def table(self) -> pl.DataFrame:
        """Return a row for each split, detector and condition.

        `_low` and `_high` bound a score's 95% interval.
        """
        rows = [
            {"split": split["split"]}
            | {name: result[name] for name in ("detector", "experiment", "condition", "cascades", "seeds")}
            | {column: value for name in SCORES for column, value in _with_bounds(result, name).items()}
            | {name: result[name] for name in ("change", "p", "resampled", "groups")}
            for split in self["splits"]
            for result in split["results"]
        ]
        return pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})

    def to_latex(self) -> str:
        return latex_table(self["splits"])

    def write(self, file: str | Path) -> None:
        """Write `.csv`, `.tex` or `.html`, by the file's name."""
        writers = {".csv": self.table().write_csv, ".tex": self.to_latex, ".html": lambda: report_html(self)}
        if (suffix := Path(file).suffix.lower()) not in writers:
            raise InputError(f"{file}: name a file that ends in {', '.join(writers)}")
        Path(file).write_text(writers[suffix](), "utf-8")  # type: ignore[operator]


def _with_bounds(scores: dict[str, Any], name: str) -> dict[str, float | None]:
    low, high = scores["intervals"].get(name, (None, None))
    bounds = {f"{name}_low": low, f"{name}_high": high} if name in WITH_INTERVALS else {}
    return {name: scores[name], **bounds, f"{name}_spread": scores["spread"].get(name)}


def interval_text(scores: dict[str, Any]) -> str:
    """Format the interval of macro-F1. Results that 0.1.0 stored have none."""
    interval = scores.get("intervals", {}).get("macro_f1")
    return "{:.1%} to {:.1%}".format(*interval) if interval else ""


def score_text(scores: dict[str, Any], name: str) -> str:
    if scores[name] is None:
        return "none"
    spread = f" ± {100 * scores['spread'][name]:.1f}" if scores["spread"] else ""
    return f"{scores[name]:.1%}{spread}"


def result_rows(results: Iterable[dict[str, Any]]) -> list[dict[str, str]]:
    """Format results as table rows.

    `change` and McNemar's `p` are against the same detector as it was set.
    """
    return [
        {name: result[name] for name in ("detector", "experiment", "condition")}
        | {SCORES["macro_f1"]: score_text(result, "macro_f1"), INTERVAL: interval_text(result)}
        | {title: score_text(result, name) for name, title in SCORES.items()}
        | (
            {"change": "", "p": ""}
            if result["p"] is None
            else {"change": f"{100 * result['change']:+.1f}", "p": f"{result['p']:.2g}"}
        )
        for result in results
    ]


def write_report(report: Report, file: Path) -> None:
    """Write the HTML, and the JSON beside it."""
    report.write(file)
    file.with_suffix(".json").write_text(json.dumps(report, indent=1), "utf-8")


def report_html(report: dict[str, Any]) -> str:
    from jinja2 import Environment
    from plotly.offline import get_plotlyjs

    from rumorscope.evaluation import figures

    def by_experiment(results: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
        order = list(dict.fromkeys(result["experiment"] for result in results))
        ordered = sorted(results, key=lambda result: order.index(result["experiment"]))
        return {name: list(group) for name, group in groupby(ordered, lambda result: result["experiment"])}

    template = Environment(autoescape=True).from_string(
        Path(__file__).with_name("report.html").read_text("utf-8")
    )
    return template.render(
        report=report,
        plotly=get_plotlyjs(),
        figures=figures,
        by_experiment=by_experiment,
        result_rows=result_rows,
    )

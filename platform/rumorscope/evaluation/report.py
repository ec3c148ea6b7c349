"""A report of experiments as one HTML file that needs no network, and as JSON beside it."""

import json
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

SCORES = {
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "calibration_error": "calibration error",
}


def score_text(scores: dict[str, Any], name: str) -> str:
    if scores[name] is None:
        return "none"
    spread = f" ± {100 * scores['spread'][name]:.1f}" if scores["spread"] else ""
    return f"{scores[name]:.1%}{spread}"


def result_rows(results: Iterable[dict[str, Any]]) -> list[dict[str, str]]:
    """`change` and McNemar's `p` are against the same detector as it was set."""
    return [
        {name: one[name] for name in ("detector", "experiment", "condition")}
        | {title: score_text(one, name) for name, title in SCORES.items()}
        | (
            {"change": "", "p": ""}
            if one["p"] is None
            else {"change": f"{100 * one['change']:+.1f}", "p": f"{one['p']:.2g}"}
        )
        for one in results
    ]


def write_report(report: dict[str, Any], file: Path) -> None:
    file.write_text(report_html(report), "utf-8")
    file.with_suffix(".json").write_text(json.dumps(report, indent=1), "utf-8")


def report_html(report: dict[str, Any]) -> str:
    from jinja2 import Environment
    from plotly.offline import get_plotlyjs

    from rumorscope.evaluation import figures

    def by_experiment(results: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
        order = list(dict.fromkeys(one["experiment"] for one in results))
        ordered = sorted(results, key=lambda one: order.index(one["experiment"]))
        return {name: list(some) for name, some in groupby(ordered, lambda one: one["experiment"])}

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

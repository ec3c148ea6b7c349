"""A report's results as a LaTeX table, which needs the `booktabs` package."""

from typing import Any

SCORES = {"macro_f1": "Macro-F1", "accuracy": "Accuracy", "roc_auc": "ROC AUC"}
ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, it would open an argument of the line break
        "*": "{*}",
        "\n": " ",
    }
)


def latex_table(splits: list[dict[str, Any]]) -> str:
    """Format the scores as a table, in percent, each with its 95% interval."""
    is_varied = any(result["experiment"] != "compare" for split in splits for result in split["results"])
    titles = ["Split", "Detector", "Condition"][: 2 + is_varied]
    lines = [rf"\begin{{tabular}}{{{'l' * len(titles)}{'r' * len(SCORES)}}}", r"\toprule"]
    lines.append(_row([*titles, *SCORES.values()]))
    for split in splits:
        lines.append(r"\midrule")
        for result in split["results"]:
            names = [split["split"], result["detector"], result["condition"]][: len(titles)]
            scores = (_score(result, name) for name in SCORES)
            lines.append(_row([*(name.translate(ESCAPES) for name in names), *scores]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _score(result: dict[str, Any], name: str) -> str:
    if result[name] is None:
        return "--"
    if not (interval := result["intervals"].get(name)):
        return f"{100 * result[name]:.1f}"
    return rf"{100 * result[name]:.1f} {{\scriptsize [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]}}"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"

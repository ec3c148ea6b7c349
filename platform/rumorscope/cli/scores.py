"""An evaluation's or an experiment's scores, as text."""

from typing import Any

from rumorscope.cli.output import print_table, say


def describe_metrics(scores: dict[str, Any]) -> None:
    from rumorscope.evaluation.report import SCORES, interval_text, score_text

    if scores.get("hard_split"):
        describe_metrics(scores["hard_split"])
        say()
    say(f"{scores['detector']} on {scores['cascades']:,} cascades, {_split_text(scores)}")
    say(", ".join(f"{title} {score_text(scores, name)}" for name, title in SCORES.items()))
    if interval := interval_text(scores):
        say(f"The 95% interval of macro-F1 is {interval}, over {scores['groups']:,} {scores['resampled']}.")
    print_table(
        {"label": label, "F1": scores["f1"].get(label)}
        | {f"as {predicted}": count for predicted, count in zip(scores["classes"], row, strict=True)}
        for label, row in zip(scores["classes"], scores["confusion"], strict=True)
    )
    _describe_audit(scores)


def describe_report(report: dict[str, Any]) -> None:
    from rumorscope.evaluation.report import result_rows

    for split in report["splits"]:
        say(f"{report['dataset']}, {_split_text(split)}")
        print_table(result_rows(split["results"]))
        for pair in split["comparisons"]:
            say(
                "{first} alone is right {only_first:,} times, {second} {only_second:,}: p = {p:.2g}".format(
                    **pair
                )
            )
        _describe_audit(split)
        say()


def _split_text(split: dict[str, Any]) -> str:
    return f"{split['split']} split" + (
        f", fold {split['folds'][0]} alone" if len(split["folds"]) == 1 else ""
    )


def _describe_audit(split: dict[str, Any]) -> None:
    for remark in split["notes"]:
        say(remark)
    audit = split["audit"]
    probes = ", ".join(f"{probe['probe']} {probe['macro_f1']:.1%}" for probe in audit["probes"])
    say(f"Leak audit: {probes}; near-duplicates {audit['near_duplicates']:.0%}.")
    for flag in audit["flags"]:
        say(f"  Possible leak. {flag}.")

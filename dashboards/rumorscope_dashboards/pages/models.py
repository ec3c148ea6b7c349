"""Model cards, and comparisons of detectors."""

from operator import itemgetter
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.defaults import DETECTOR
from rumorscope.errors import InputError
from rumorscope.evaluation import figures
from rumorscope.evaluation.report import INTERVAL, SCORES, result_rows, score_text
from rumorscope.phrases import counted
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.jobs import runs
from rumorscope.services.models import registry
from rumorscope.services.models.allowed import allowed_detectors, check_allowed
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.figures.patterns import confusion
from rumorscope_dashboards.figures.style import restyled
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, needed

TRAINING = "A model learns from labels and decisions, and is used if it beats the ranking on held-out posts."

page = Page("models", "/models", "Models")


@page.layout
def layout(view: View) -> Any:
    trained = sorted(
        registry.list_models(desk.workspace), key=itemgetter("current", "created_at"), reverse=True
    )
    names = [model["name"] for model in (*trained, *registry.list_starters())]
    choice = page.control(dmc.Select, view, "model", names[0], label="Model", data=names, allowDeselect=False)
    content = [
        parts.heading("Models", "What each model learnt from, and how far to trust it.", choice),
        card(420),
    ]
    if desk.workspace.datasets():
        form, comparing = [shared.dataset_choice(page, view)], []
        if member.may(ADMIN):
            offered = allowed_detectors(desk.workspace)
            detectors = dmc.MultiSelect(
                id="detectors", label="Detectors", data=offered, value=[DETECTOR, "tfidf"]
            )
            detector = dmc.Select(
                id="detector", label="Detector", data=offered, value=DETECTOR, allowDeselect=False
            )
            form += [detector, train("Train")]
            comparing = [detectors, compare("Compare")]
        about = (
            "On the data set above, with the same folds, whole and at each age. It takes minutes to hours."
        )
        content += [
            parts.card("Train", parts.fields(*form), training(40), about=TRAINING),
            parts.card("Comparison and early detection", parts.fields(*comparing), comparison(), about=about),
        ]
    return content


@page.panel("model")
def card(view: View) -> Any:
    name = needed(view, "model")
    for starter in (one for one in registry.list_starters() if one["name"] == name):
        return _starter(starter)
    registry.find_model(desk.workspace, name)
    return _trained(next(one for one in registry.list_models(desk.workspace) if one["name"] == name))


@page.action(ADMIN, "detector")
def train(view: View, detector: str) -> str:
    check_allowed(desk.workspace, detector)
    desk.runner.start(runs.TRAIN, member.name, needed(view, "dataset"), detector=detector)
    return "Training has begun. You can leave this page."


@page.panel("dataset", follows_actions=True)
def training(view: View) -> Any:
    dataset = needed(view, "dataset")
    latest = runs.list_runs(desk.workspace, 1, kind=runs.TRAIN, dataset=dataset)
    content = shared.states_unless_done(latest)
    for model in [one for one in registry.list_models(desk.workspace) if one["dataset"] == dataset][-1:]:
        link = parts.link(model["name"], parts.address(page.path, model=model["name"], dataset=dataset))
        content.append(
            html.P(
                [
                    "Its newest model is ",
                    link,
                    ", which is in use." if model["current"] else ", which is not in use.",
                ]
            )
        )
    return shared.following(latest, content or parts.faint("It has no model yet."))


@page.action(ADMIN, "detectors")
def compare(view: View, detectors: list[str]) -> str:
    if not detectors:
        raise InputError("Choose at least one detector.")
    for detector in detectors:
        check_allowed(desk.workspace, detector)
    desk.runner.start(runs.EXPERIMENT, member.name, needed(view, "dataset"), detectors=detectors)
    return "The comparison has begun. You can leave this page."


@page.panel("dataset", follows_actions=True)
def comparison(view: View) -> Any:
    wanted = {"kind": runs.EXPERIMENT, "dataset": needed(view, "dataset")}
    latest = runs.list_runs(desk.workspace, 1, **wanted)
    content = shared.states_unless_done(latest)
    for run in runs.list_runs(desk.workspace, 1, state=runs.DONE, **wanted):
        content += [part for split in run["result"]["splits"] for part in _split(split)]
        content.append(parts.faint(f"Begun by {run['member']} at {parts.when(run['created_at'])}."))
    return shared.following(latest, content or parts.empty("No comparison has been run on this data set"))


def _starter(starter: Row) -> Any:
    rows = [
        {"Tested on": one["test"], "Age": one["age"], "Cascades": one["cascades"]}
        | {title: score_text(one | {"spread": {}}, name) for name, title in SCORES.items()}
        for one in starter["scores"]
    ]
    words = [html.P(starter["data"]), html.P(starter["label"]), *parts.caution_lines([starter["name"]])]
    about = f"Ships with Rumorscope. It learnt from {counted(starter['cascades'], 'cascade')}."
    return parts.card(starter["name"], *words, parts.table(rows), about=about)


def _trained(model: Row) -> Any:
    training, metrics = model["training"], model["metrics"]
    about = (
        f"{model['detector']}, trained at {parts.when(model['created_at'])} on {model['cascades']:,} "
        f"cascades of {model['dataset']}, {training['reviewed']:,} of them labelled by review. "
        f"Its risk is that of: {', '.join(model['suspicious'])}."
    )
    content = [
        model["synthetic"]
        and html.P("Its data is synthetic: its scores say nothing of real posts.", className="caution")
    ]
    content += map(html.P, registry.standing(model))
    if metrics:
        charts = {
            "Calibration": restyled(figures.calibration([metrics])),
            "Confusion": confusion(metrics),
            "Leak audit: what a shortcut alone would score": restyled(figures.leaks(metrics["audit"])),
        }
        content += [
            parts.figures({title: score_text(metrics, name) for name, title in SCORES.items()}),
            parts.faint(f"On cascades held out by {metrics['split']} split."),
            _charts(charts),
            *_leaks(metrics),
        ]
    else:
        content.append(
            parts.empty(
                "It was not cross-validated", "Its labels were too few, or it is from an earlier release."
            )
        )
    status = (
        parts.tag(f"current for {model['dataset']}", "cool") if model["current"] else parts.tag("not in use")
    )
    return parts.card(model["name"], *filter(None, content), about=about, tools=status)


def _split(split: Row) -> list[Any]:
    whole = [one for one in split["results"] if one["experiment"] == "compare"]
    shown = ("detector", INTERVAL, *SCORES.values())
    rows = [{name: text for name, text in row.items() if name in shown} for row in result_rows(whole)]
    tests = "{first} alone is right {only_first:,} times, and {second} {only_second:,} times: p = {p:.2g}."
    charts = {
        "Early detection": figures.early_detection(split["results"]),
        "Calibration": figures.calibration(whole),
    }
    return [
        html.H3(f"By {split['split']} split"),
        parts.table(rows),
        *(parts.faint(tests.format(**pair)) for pair in split["comparisons"]),
        _charts({title: restyled(figure) for title, figure in charts.items()}),
        *_leaks(split),
    ]


def _charts(charts: dict[str, Any]) -> Any:
    return parts.columns(
        *(html.Div([html.H3(title), parts.plot(one)]) for title, one in charts.items()), kind="thirds"
    )


def _leaks(split: Row) -> list[Any]:
    return [html.P(f"Possible leak. {flag}.", className="caution") for flag in split["audit"]["flags"]]

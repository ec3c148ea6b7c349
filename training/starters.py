"""Makes the starter models: `python -m training.starters`, with ced, pheme and twitter15 loaded.

Each is fusion without the signals that remember posts or accounts. Its card gets its scores from this run.
"""

import json
from dataclasses import replace
from datetime import timedelta
from typing import Any

from xxhash import xxh3_64_hexdigest

import rumorscope
from rumorscope.detectors.contract import ARRAYS
from rumorscope.detectors.fusion.signals import REMEMBERING
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.evaluation.crossvalidation import measure
from rumorscope.evaluation.folds import relabelled, split_folds, transfer_folds
from rumorscope.evaluation.metrics import AVERAGED
from rumorscope.evaluation.trials import Condition, Trials
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.models.experiments import bench_of
from rumorscope.services.models.starters import FOLDER
from rumorscope.services.workspace import cascades

AGES = {"whole": None, "first hour": timedelta(hours=1), "post alone": timedelta(seconds=-1)}
AS_RUMOURS = dict.fromkeys(("true", "false", "unverified"), "rumour") | {"non-rumor": "non-rumour"}

CARDS: dict[str, dict[str, Any]] = {
    "en": {
        "dataset": "pheme",
        "data": "PHEME (Zubiaga, Liakata and Procter): Twitter threads on five breaking news events of 2014 "
        "and 2015, labelled by journalists. The annotations are CC-BY.",
        "label": "A rumour was unverified when it was posted. About half of them proved true.",
        "caution": "On sources that it never saw it is no better than chance, and “rumour” means unverified, "
        "not false.",
    },
    "zh": {
        "dataset": "ced",
        "data": "CED (Song, Tu, Yang, Liu and Sun): Weibo posts of the early 2010s, with their reposts and "
        "comments.",
        "label": "A rumor was taken from Weibo's platform for reporting false information.",
        "caution": "It learnt from Weibo of the early 2010s, and is untested on newer posts: use it to "
        "choose what to check.",
    },
}


def make(workspace: Workspace, language: str) -> None:
    card, bench = CARDS[language], bench_of(workspace)
    # In Chinese the encoder adds little, and without it that model needs no download.
    detector = rumorscope.create_detector(
        "fusion", without=REMEMBERING + ("meaning", "vocabulary") * (language == "zh")
    )
    corpus = detector.prepare(cascades.read_labelled(workspace, card["dataset"]), bench.extractors)
    if language == "en":
        other = relabelled(cascades.read_labelled(workspace, "twitter15"), AS_RUMOURS)
        tests = {
            "unseen events": split_folds(corpus, "event", None, ()),
            "Twitter15": transfer_folds(corpus, other, ()),
        }
    else:
        tests = {
            "unseen claims": split_folds(corpus, "claim", None, ()),
            "newest fifth": split_folds(corpus, "time", None, ()),
        }
    conditions = [Condition(within=age) for age in AGES.values()]
    scores = [
        {"test": test, "age": age}
        | {name: round(result.metrics[name], 3) for name in ("cascades", *AVERAGED)}
        for test, folds in tests.items()
        for age, result in zip(AGES, measure(Trials(folds, bench), detector, conditions, 1), strict=True)
    ]

    replace(detector).fit(corpus).save(folder := FOLDER / language)
    classes = rumorscope.load_detector(folder).classes
    facts = {
        "name": f"starter-{language}-{xxh3_64_hexdigest((folder / ARRAYS).read_bytes())[:4]}",
        "detector": detector.name,
        "language": language,
        "classes": classes,
        "suspicious": suspicious_among(classes),
        "cascades": len(corpus),
    }
    text = json.dumps(facts | card | {"scores": scores}, indent=2, ensure_ascii=False)
    (folder / "card.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    with open_workspace() as opened:
        for code in CARDS:
            make(opened, code)

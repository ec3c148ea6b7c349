"""Detectors from other packages, and scikit-learn's classifiers."""

import json
import os
import shutil
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

import rumorscope
from rumorscope.detectors import bigcn, detector_names
from rumorscope.errors import InputError
from rumorscope.evaluation import provenance
from rumorscope.services import open_workspace
from rumorscope.services.admin.backups import backup
from rumorscope.testing import check_detector
from support import clear_cut, corpus_of, store, unlabelled

ROWS = clear_cut(70)
CORPUS = corpus_of(ROWS)
LAB = """
from dataclasses import dataclass

import numpy as np

from rumorscope import Detector


@dataclass(eq=False, kw_only=True)
class Shouting(Detector):
    mark: str = "!"

    def _fit(self, corpus, targets):
        counts = np.ones((2, len(self.classes)))
        np.add.at(counts, (self._shouts(corpus), targets), 1)
        return {"shares": counts / counts.sum(axis=1, keepdims=True)}

    def _predict(self, corpus):
        return self.arrays["shares"][self._shouts(corpus)]

    def _shouts(self, corpus):
        return corpus.news["text"].fill_null("").str.ends_with(self.mark).to_numpy().astype(int)
"""


def unimport():
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]
    provenance._package_digest.cache_clear()


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A package that this process and its children can import."""
    (package := tmp_path / "site" / "lab").mkdir(parents=True)
    (package / "__init__.py").write_text("from lab.models import Shouting")
    (package / "models.py").write_text(LAB)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=":")
    yield package
    unimport()


def install(lab):
    (info := lab.with_name("lab-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rumorscope.detectors]\nshout = lab:Shouting\n")


def test_bigcn_works_as_it_stands_in_another_package(lab, tmp_path):
    shutil.copy(bigcn.__file__, lab / "graphs.py")
    theirs, ours = (
        rumorscope.create_detector(name, epochs=1).fit(CORPUS) for name in ("lab.graphs:BiGCN", "bigcn")
    )
    theirs.save(tmp_path / "model")
    loaded = rumorscope.load_detector(tmp_path / "model")
    assert type(loaded) is type(theirs) is not type(ours)
    assert np.array_equal(loaded.predict_proba(CORPUS), ours.predict_proba(CORPUS))


def test_a_model_imports_only_what_is_named_or_installed(lab, tmp_path):
    rumorscope.create_detector("lab:Shouting").fit(CORPUS).save(model := tmp_path / "model")
    unimport()
    with pytest.raises(InputError, match=r"lab\.models:Shouting.*name it"):
        rumorscope.load_detector(model)
    assert "lab" not in sys.modules
    assert rumorscope.load_detector(model, "lab:Shouting").mark == "!"
    unimport()
    install(lab)
    assert detector_names()[-1] == "shout"
    assert rumorscope.load_detector(model).classes == ["non-rumour", "rumour"]


@pytest.mark.parametrize(
    "change", [{"detector": "lab:Shouting"}, {"class": "lab:Shouting"}, {"class": "os:system"}]
)
def test_an_edited_model_file_imports_nothing(lab, tmp_path, change):
    rumorscope.create_detector("tfidf").fit(CORPUS).save(tmp_path)
    file = tmp_path / "detector.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError):
        rumorscope.load_detector(tmp_path)
    assert "lab" not in sys.modules


def test_a_named_detector_serves_a_workspace_until_that_is_restored(
    lab, embedded, cli, monkeypatch, tmp_path
):
    store(embedded, pl.concat([ROWS, unlabelled(3)], how="vertical_relaxed"))
    name = cli("train", "--dataset", "default", "--detector", "lab:Shouting", "--json").json["name"]
    unimport()
    assert cli("score", "--model", name).code == 0
    assert {row["model"] for row in cli("verdicts", "--json").json} == {"Shouting-default-1"}

    backup(embedded, tmp_path / "backup.zip")
    monkeypatch.setenv("RUMORSCOPE_HOME", str(tmp_path / "restored"))
    unimport()
    assert cli("restore", tmp_path / "backup.zip").code == 0
    assert cli("models", "--promote", name).code == 0
    refused = cli("show", "new0", "--within", "1h")
    assert "models --allow" in refused.err
    assert "lab" not in sys.modules
    assert cli("models", "--allow", "lab:Shouting").code == 0
    assert cli("show", "new0", "--within", "1h").code == 0


def test_a_celery_worker_trains_and_scores_with_it(lab, servers, workers, cli):
    with open_workspace() as workspace:
        workers.start()
        workers.wait_for(workspace)
        store(workspace, pl.concat([ROWS, unlabelled(3)], how="vertical_relaxed"))
    (lab / "models.py").write_text(
        f"{LAB}\nimport os\nopen({str(lab)!r} + f'/{{os.getpid()}}.pid', 'w').close()"
    )
    name = cli("train", "--dataset", "default", "--detector", "lab:Shouting", "--json").json["name"]
    assert cli("score", "--model", name).code == 0
    assert cli("show", "new0", "--json").json["verdict"]["model"] == name
    assert {file.stem for file in lab.glob("*.pid")} - {str(os.getpid())}


def test_cached_scores_follow_the_outside_code_and_two_settings_compare(lab, embedded, cli, home, tmp_path):
    install(lab)
    store(embedded, ROWS)

    def scores():
        unimport()
        both = ("--detector", "shout", "--detector", "shout mark=?", "--table", tmp_path / "scores.csv")
        assert cli("experiment", "--dataset", "default", "--fold", "flood", *both).code == 0
        return dict(pl.read_csv(tmp_path / "scores.csv").select("detector", "roc_auc").rows())

    assert scores() == scores() == {"Shouting mark=!": 1, "Shouting mark=?": 0.5}
    assert len(list(home.glob("trials/*"))) == 2
    (lab / "models.py").write_text(LAB.replace("[self._shouts(corpus)]", "[1 - self._shouts(corpus)]"))
    assert scores()["Shouting mark=!"] == 0


def test_a_setting_may_be_any_text(lab):
    detector = rumorscope.create_detector("lab:Shouting", mark="~a long prompt " * 99)
    assert rumorscope.evaluate(CORPUS, detector, fold="flood").metrics["roc_auc"] == 0.5


def test_a_module_in_the_current_folder_is_found(lab, tmp_path, monkeypatch):
    (tmp_path / "beside_the_data.py").write_text(LAB)
    monkeypatch.chdir(tmp_path)
    assert rumorscope.create_detector("beside_the_data:Shouting").name == "Shouting"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nonsense", "choose one of fusion"),
        ("absent_package:Net", "could not be imported: No module"),
        ("lab:Absent", "could not be imported"),
        ("json:loads", "neither a subclass"),
        ("sklearn.linear_model:Ridge", "neither a subclass"),
        ("rumorscope:Detector", "must define _fit and _predict"),
    ],
)
def test_a_wrong_name_gets_a_clear_error(lab, name, message):
    with pytest.raises(InputError, match=message):
        rumorscope.create_detector(name)


@dataclass(eq=False, kw_only=True)
class Faulty(rumorscope.Detector):
    fault: str

    def _fit(self, corpus, targets):
        self.kept_aside = 1.0
        return {"noise": np.random.default_rng().random(1) * (self.fault == "seed")}

    def _predict(self, corpus):
        news, logits = corpus.news, np.zeros((len(corpus), len(self.classes)))
        logits[:, 0] = self.arrays["noise"] + np.nan_to_num(
            {
                "batch": len(corpus) / 10,
                "save": getattr(self, "kept_aside", 0),
                "dates": news["time"].dt.hour().to_numpy() / 10,
                "labels": news["label"].eq_missing("non-rumour").to_numpy(),
            }.get(self.fault, 0)
        )
        return softmax(logits, axis=1) * (2 if self.fault == "probabilities" else 1)


@pytest.mark.parametrize("fault", ["batch", "save", "seed", "dates", "labels", "probabilities"])
def test_the_checks_name_a_fault(fault):
    with pytest.raises(AssertionError, match=rf"(?m)^- [\w ]*{fault}"):
        check_detector(Faulty, fault=fault)


def test_sound_detectors_pass_the_checks(lab):
    check_detector("lab:Shouting")
    check_detector(make_pipeline(MinMaxScaler(), LinearSVC()))


def test_a_classifier_takes_settings_as_text_and_loads_with_no_pickle(tmp_path):
    forest = rumorscope.create_detector(
        "sklearn.ensemble:RandomForestClassifier", n_estimators="5", bootstrap="false", max_depth="None"
    )
    assert (forest.n_estimators, forest.bootstrap, forest.max_depth) == (5, False, None)
    forest.fit(CORPUS).save(tmp_path)
    new = corpus_of(unlabelled())
    assert np.array_equal(rumorscope.load_detector(tmp_path).predict_proba(new), forest.predict_proba(new))
    with pytest.raises(InputError, match=r"could not be fitted.*n_estimators"):
        rumorscope.create_detector(RandomForestClassifier, n_estimators=-1).fit(CORPUS)


def test_a_classifier_that_its_settings_do_not_describe_must_be_named_to_load(tmp_path):
    weighted = LogisticRegression(class_weight={0: 9, 1: 1})
    rumorscope.create_detector(weighted).fit(CORPUS).save(tmp_path)
    with pytest.raises(InputError, match="name it"):
        rumorscope.load_detector(tmp_path)
    assert rumorscope.load_detector(tmp_path, weighted).template.class_weight == {0: 9, 1: 1}


def test_a_classifier_forgets_cascades_even_all_of_a_class():
    detector = rumorscope.create_detector(LogisticRegression).fit(CORPUS)
    rumours = CORPUS.news.filter(label="rumour")["id"].to_list()
    assert [detector.forget("default", [], rumours) for _ in range(2)] == [True, False]
    assert np.count_nonzero(detector.arrays["table"].any(axis=1)) == len(CORPUS) - len(rumours)
    assert detector.predict_proba(CORPUS).shape == (len(CORPUS), 2)

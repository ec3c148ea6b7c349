"""The base class of every detector. `rumorscope.testing.check_detector` tests its contract."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BeforeValidator, NonNegativeInt, TypeAdapter, ValidationError
from safetensors.numpy import load_file, save_file

from rumorscope.affect import load_model
from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import Rows, rows_of
from rumorscope.detectors.verdicts import Probabilities, suspicious_among, verdict_table
from rumorscope.errors import InputError, check_format
from rumorscope.features.extractors import Extractors

MODEL_FORMAT = 1
DESCRIPTION, ARRAYS = "detector.json", "arrays.safetensors"
OURS = "rumorscope."

Arrays = dict[str, NDArray[Any]]
Floats = NDArray[np.floating[Any]]

One = TypeVar("One")
Several = Annotated[
    tuple[One, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


@dataclass(eq=False, kw_only=True)
class Detector(ABC):
    """The base class of detectors, whose dataclass fields are their settings.

    What is learnt lies in `classes` and `arrays`, and is saved with no pickle.
    """

    name: ClassVar[str]  # by default, the class's own
    reference: ClassVar[str]  # MODULE:CLASS
    cuts_by_age: ClassVar[bool] = False  # it cuts its training cascades itself, and so serves at any age
    seed: NonNegativeInt = 0

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        cls.reference = vars(cls).get("reference", f"{cls.__module__}:{cls.__qualname__}")

    def __post_init__(self) -> None:
        self.classes: list[str] = []
        self.arrays: Arrays = {}
        self.affect_version: str | None = None  # of the affect model that it learnt with

    @classmethod
    def with_settings(cls, settings: dict[str, Any]) -> Self:
        """Create a detector from these settings, checking them and converting those given as text."""
        known = [field.name for field in fields(cls)]
        if unknown := set(settings) - set(known):
            raise InputError(f"{cls.name} has no setting {min(unknown)!r}: it has {', '.join(known)}")
        try:
            return TypeAdapter(cls).validate_python(settings)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{cls.name}'s setting {problem['loc'][0]!r}: {problem['msg']}") from None

    @classmethod
    def code(cls) -> list[Any]:
        """Return the classes and texts that decide its scores. Cached scores expire when they change."""
        return [cls]

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        """Add the costly, label-free columns that this detector reads, unless they are there."""
        return corpus

    def fit(self, corpus: Corpus) -> Self:
        """Train on the labelled cascades."""
        corpus = corpus.select(labelled_ids(corpus))
        self.classes, self.arrays = classes_of(corpus), {}
        self.affect_version = self._installed_affect()
        targets = rows_of(corpus.news["label"], pl.Series(self.classes))
        self.arrays = self._fit(self.prepare(corpus, Extractors()), targets)
        self.arrays["trained_on"] = keys_of(corpus.platform, corpus.news["id"])
        return self

    def predict_proba(self, corpus: Corpus) -> Probabilities:
        """Return probabilities: a row for each of `corpus.news`, a column for each of `classes`."""
        self._check_fitted()
        if not len(corpus):
            return np.empty((0, len(self.classes)))
        return self._predict(self.prepare(corpus, Extractors()))

    def classify(self, corpus: Corpus) -> tuple[Probabilities, Rows]:
        """Return the probabilities, and the index in `classes` of each cascade's predicted label."""
        probabilities = self.predict_proba(corpus)
        return probabilities, probabilities.argmax(axis=1)

    def judge(self, corpus: Corpus, suspicious: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Return each cascade's `risk`, `probabilities` and `verdict`, with any `reason` and `evidence`."""
        probabilities = self.predict_proba(corpus)
        table = verdict_table(
            corpus.news["id"], probabilities, self.classes, suspicious_among(self.classes, suspicious)
        )
        return [
            row | {"verdict": row["predicted"], "reason": None, "evidence": []} for row in table.to_dicts()
        ]

    def trained_on(self, corpus: Corpus) -> NDArray[np.bool_]:
        """Return a mask of the `corpus.news` that it was trained on. A score for those is no prediction."""
        self._check_fitted(to_score=False)
        return np.isin(keys_of(corpus.platform, corpus.news["id"]), self.arrays["trained_on"])

    def forget(self, platform: str, accounts: list[str], news_ids: list[str]) -> bool:
        """Erase these accounts and cascades from what the model keeps, and return whether any was there."""
        return False

    def save(self, folder: str | Path) -> None:
        self._check_fitted(to_score=False)
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        save_file(
            {name: np.asarray(array, order="C") for name, array in self.arrays.items()}, folder / ARRAYS
        )
        description = {"format": MODEL_FORMAT, "detector": self.name, "classes": self.classes}
        description |= {"affect_version": self.affect_version, "settings": asdict(self)}
        if not self.reference.startswith(OURS):
            description["class"] = self.reference
        (folder / DESCRIPTION).write_text(json.dumps(description, indent=2))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        description = read_description(Path(folder))
        if description["detector"] not in (vars(kind).get("name") for kind in cls.__mro__):
            raise InputError(f"{folder} holds a {description['detector']} model, not {cls.name}")
        detector = cls.with_settings(description["settings"])
        detector.classes, detector.arrays = description["classes"], load_file(Path(folder, ARRAYS))
        detector.affect_version = description["affect_version"]
        return detector

    def is_outdated(self) -> bool:
        """Return whether its affect model has changed since training, which changes what its inputs mean."""
        return self.affect_version != self._installed_affect()

    def _installed_affect(self) -> str | None:
        name = getattr(self, "affect_model", None)
        return name and load_model(name).version

    def _check_fitted(self, to_score: bool = True) -> None:
        if not self.arrays:
            raise InputError(f"This {self.name} detector is not fitted: call fit() or load() first")
        if to_score and self.is_outdated():
            raise InputError(
                f"This {self.name} model learnt with the affect model {self.affect_version}, which is now "
                f"{self._installed_affect()}. Train it again, or put the earlier affect model back."
            )

    @abstractmethod
    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        """Return all that was learnt, as NumPy arrays. `targets` has each cascade's place in `classes`."""

    @abstractmethod
    def _predict(self, corpus: Corpus) -> Probabilities:
        """Return `[cascades, classes]` probabilities, from the settings and `self.arrays` alone."""


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} holds no saved detector")
    description = json.loads((folder / DESCRIPTION).read_text())
    check_format(f"The model in {folder}", description["format"], MODEL_FORMAT)
    return description


def classes_of(corpus: Corpus) -> list[str]:
    classes = corpus.news["label"].drop_nulls().unique().sort().to_list()
    if len(classes) < 2:
        found = f"only {classes[0]!r}" if classes else "none"
        raise InputError(f"Training needs cascades with at least two different labels, and found {found}")
    return classes


def labelled_ids(corpus: Corpus) -> pl.Series:
    """Return the labelled cascades' ids, ordered by content.

    Neither the ids nor the order of rows can then steer a seeded shuffle.
    """
    pace = corpus.interactions.group_by(id="news_id").agg(size=pl.len(), span=pl.col("age").max())
    labelled = corpus.news.drop_nulls("label").join(pace, on="id", how="left")
    return labelled.sort("text", "title", "size", "span", "label", "id")["id"]

"""Any scikit-learn classifier as a detector, over the feature table."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, make_dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import polars as pl
from pydantic import BeforeValidator
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from threadpoolctl import threadpool_limits

from rumorscope.corpus import Corpus
from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.trees import Rows
from rumorscope.defaults import AFFECT_MODEL
from rumorscope.detectors.contract import Arrays, Detector, Floats, Probabilities
from rumorscope.detectors.inputs import feature_table
from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.features.profiles import with_borrowed_profiles

# No settings: `seed` sets the first, and a pipeline unpickles what it finds in the second.
RESERVED = ("random_state", "memory")


@dataclass(eq=False, kw_only=True)
class Estimator(Detector):
    """A detector around a scikit-learn classifier.

    A saved model holds its training table, and is fitted again when loaded, so it needs no pickle.
    """

    template: ClassVar[BaseEstimator]
    affect_model: str = AFFECT_MODEL

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted: tuple[Arrays, BaseEstimator] | None = None  # on those `arrays`

    @classmethod
    def code(cls) -> list[Any]:
        return [cls, *(type(part) for part in _parts(cls.template)), repr(cls.template.get_params())]

    def prepare(self, corpus: Corpus, extractors: Extractors) -> Corpus:
        corpus = extractors.with_affect(corpus, self.affect_model)
        return extractors.with_post_affect(corpus, self.affect_model)

    def forget(self, platform: str, accounts: list[str], news_ids: list[str]) -> bool:
        """Drop the rows of those cascades. The last row of a class stays, but as the usual values."""
        is_erased = np.isin(self.arrays["trained_on"], keys_of(platform, news_ids)) & self.arrays["is_kept"]
        table = np.where(is_erased[:, None], 0, self.arrays["table"])
        self.arrays = self.arrays | {"table": table, "is_kept": self.arrays["is_kept"] & ~is_erased}
        return bool(is_erased.any())

    def _fit(self, corpus: Corpus, targets: Rows) -> Arrays:
        features = self._features(with_borrowed_profiles(corpus, np.random.default_rng(self.seed)))
        centre, scale = (
            statistic.fill_null(0).to_numpy()[0] for statistic in (features.median(), features.std())
        )
        arrays: Arrays = {"centre": centre, "scale": np.where(scale > 1e-6, scale, 1), "targets": targets}
        arrays |= {"table": _standardised(features, arrays), "is_kept": np.ones(len(targets), bool)}
        self._estimator(arrays)
        return arrays

    def _predict(self, corpus: Corpus) -> Probabilities:
        estimator, table = self._estimator(self.arrays), _standardised(self._features(corpus), self.arrays)
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(table).astype(float)
        margins = estimator.decision_function(table)
        return softmax(np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins, axis=1)

    def _features(self, corpus: Corpus) -> pl.DataFrame:
        """Return the feature table under arcsinh, since counts and ages span many powers of ten."""
        return feature_table(corpus, self.affect_model).select(pl.exclude("news_id", "label").arcsinh())

    @threadpool_limits.wrap(limits=1)  # sums split over threads round differently
    def _estimator(self, arrays: Arrays) -> BaseEstimator:
        if not self._fitted or self._fitted[0] is not arrays:
            known = self.template.get_params()
            seeds = {name: (given or 0) + self.seed for name, given in known.items() if _is_seed(name, given)}
            settings = {name: value for name, value in asdict(self).items() if name in known}
            rows = np.union1d(np.flatnonzero(arrays["is_kept"]), _one_of_each_lost_class(arrays))
            estimator = clone(self.template).set_params(**settings | seeds)
            try:
                self._fitted = arrays, estimator.fit(arrays["table"][rows], arrays["targets"][rows])
            except ValueError as error:
                raise InputError(f"{self.name} could not be fitted: {error}") from error
        return self._fitted[1]


def estimator_detector(found: Any, reference: str) -> type[Estimator]:
    """Build a detector class whose settings are the classifier's plain parameters.

    `reference` is the `MODULE:CLASS` that named it, if any.
    """
    template = found
    if isinstance(found, type) and issubclass(found, BaseEstimator):
        with suppress(TypeError):  # it needs arguments
            template = found()
    if not (isinstance(template, BaseEstimator) and is_classifier(template)):
        raise InputError(
            f"{reference or repr(found)} is neither a subclass of rumorscope.Detector "
            "nor a scikit-learn classifier that is ready to fit"
        )
    kind, parameters = type(template), template.get_params()
    settings = [
        (name, Annotated[Any, BeforeValidator(_parsed)], field(default=value))
        for name, value in parameters.items()
        if _is_plain(value) and name != "seed" and not name.endswith(RESERVED)
    ]
    if not reference and all(map(_is_plain, parameters.values())) and not parameters.get("random_state"):
        reference = f"{kind.__module__}:{kind.__qualname__}"  # its settings say all the rest
    namespace = {"template": clone(template), "reference": reference}
    return make_dataclass(
        kind.__name__, settings, bases=(Estimator,), namespace=namespace, eq=False, kw_only=True
    )


def _standardised(features: pl.DataFrame, arrays: Arrays) -> Floats:
    """Standardise the features. A missing value becomes the training median."""
    return np.nan_to_num((features.to_numpy() - arrays["centre"]) / arrays["scale"]).round(5)


def _one_of_each_lost_class(arrays: Arrays) -> Rows:
    classes, first = np.unique(arrays["targets"], return_index=True)
    return first[~np.isin(classes, arrays["targets"][arrays["is_kept"]])]


def _parts(template: BaseEstimator) -> list[BaseEstimator]:
    return [part for part in (template, *template.get_params().values()) if isinstance(part, BaseEstimator)]


def _is_seed(name: str, value: Any) -> bool:
    return name.endswith("random_state") and isinstance(value, int | None)


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, bool | int | float | str | None)


def _parsed(value: Any) -> Any:
    """Parse a setting from the command line or JSON into the number, truth value or tuple that it spells."""
    if isinstance(value, list):
        return tuple(map(_parsed, value))
    if isinstance(value, str):
        with suppress(ValueError):
            return _parsed(json.loads({"true": "true", "false": "false"}.get(value.lower(), value)))
    return None if isinstance(value, str) and value == "None" else value

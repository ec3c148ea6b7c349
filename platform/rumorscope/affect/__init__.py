"""Text in; valence, emotions and stance out."""

from functools import cache

from rumorscope.affect.contract import EMOTIONS, STANCES, AffectModel
from rumorscope.affect.words import own_words

__all__ = ["EMOTIONS", "STANCES", "AffectModel", "load_model", "own_words"]


def load_model(name: str = "builtin") -> AffectModel:
    """Load the built-in model, or a Hugging Face classifier by name or folder, once per process."""
    return _load(name)


@cache
def _load(name: str) -> AffectModel:
    # Imported here, as Numba and torch take long to import and most commands need neither.
    if name == "builtin":
        from rumorscope.affect.builtin import BuiltinModel

        return BuiltinModel.load()

    from rumorscope.affect.huggingface import HuggingFaceModel

    return HuggingFaceModel(name, fallback=_load("builtin"))

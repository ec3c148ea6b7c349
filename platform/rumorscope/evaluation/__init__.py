"""Cross-validation and experiments that keep what is fitted away from what is scored."""

from rumorscope.evaluation.crossvalidation import Evaluation, evaluate
from rumorscope.evaluation.experiments import experiment

__all__ = ["Evaluation", "evaluate", "experiment"]

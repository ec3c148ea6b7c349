"""Cross-validation that keeps what is fitted away from what is scored."""

from rumorscope.evaluation.crossvalidation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]

"""Cross-validation and experiments that keep what is fitted away from what is scored."""

from rumorscope.evaluation.crossvalidation import Evaluation, evaluate
from rumorscope.evaluation.experiments import experiment
from rumorscope.evaluation.report import Report

__all__ = ["Evaluation", "Report", "evaluate", "experiment"]

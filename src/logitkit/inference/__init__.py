"""Statistical answers about a fit."""

from logitkit.inference.evaluation import Evaluation
from logitkit.inference.stats import Stats, fit_stats
from logitkit.inference.wald import wald

__all__ = ["Evaluation", "Stats", "fit_stats", "wald"]

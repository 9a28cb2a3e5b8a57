"""Statistical answers about a fit, from its coefficients and rows, and their layout as text."""

from logitkit.inference.evaluation import Evaluation, wording
from logitkit.inference.stats import Stats
from logitkit.inference.wald import wald

__all__ = ["Evaluation", "Stats", "wald", "wording"]

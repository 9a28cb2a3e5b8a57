"""Statistical answers about a fit."""

from logitkit.inference.stats import Stats, fit_stats
from logitkit.inference.wald import wald

__all__ = ["Stats", "fit_stats", "wald"]

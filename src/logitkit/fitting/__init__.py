"""The front door for formulas, tables and arrays."""

from logitkit.fitting.front import fit, path
from logitkit.fitting.paths import PenaltyPath
from logitkit.fitting.questions import compare
from logitkit.fitting.result import Fit

__all__ = ["Fit", "PenaltyPath", "compare", "fit", "path"]

"""`fit` and `path`, for formulas, tables and arrays.

api.py joins the rest, in this order: prepare/ (or distant/) makes a problem of the caller's data and options,
penalties/ settles any penalty, solving.py runs the engine, and results/ answers questions about the outcome.
"""

from logitkit.fitting.api import fit, path
from logitkit.fitting.results.fit import Fit
from logitkit.fitting.results.path import PenaltyPath
from logitkit.fitting.results.questions import compare

__all__ = ["Fit", "PenaltyPath", "compare", "fit", "path"]

"""The front door for formulas, tables and arrays."""

from logitkit.fitting.front import fit
from logitkit.fitting.result import Fit

__all__ = ["Fit", "fit"]

"""From what the caller gave to what the engine takes: check the options, choose the rows, encode them."""

from logitkit.fitting.prepare.build import is_formula, prepare
from logitkit.fitting.prepare.options import Choices
from logitkit.fitting.prepare.problem import Problem

__all__ = ["Choices", "Problem", "is_formula", "prepare"]

"""Joins a source, a family and a solver into a fit, and finds what is wrong with it."""

from logitkit.engine.data import checked_weights
from logitkit.engine.paired.solve import solve_paired
from logitkit.engine.penalised.penalty import Penalty
from logitkit.engine.scoring import linear_predictor, probabilities
from logitkit.engine.solution import Solution
from logitkit.engine.solve import TOLERANCE, largest_strength, solve, solve_path

__all__ = [
    "TOLERANCE",
    "Penalty",
    "Solution",
    "checked_weights",
    "largest_strength",
    "linear_predictor",
    "probabilities",
    "solve",
    "solve_paired",
    "solve_path",
]

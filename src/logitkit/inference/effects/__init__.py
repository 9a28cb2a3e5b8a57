"""Average marginal effects: variables.py says what moves, and margins.py what that does to probabilities."""

from logitkit.inference.effects.margins import Margins
from logitkit.inference.effects.variables import FormulaEffects, array_effects

__all__ = ["FormulaEffects", "Margins", "array_effects"]

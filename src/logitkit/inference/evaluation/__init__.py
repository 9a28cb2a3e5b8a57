"""How well scores predict labels."""

from logitkit.inference.evaluation.measures import Evaluation, checked_threshold

__all__ = ["Evaluation", "checked_threshold"]

"""Likelihoods. A family sees the linear predictor, and never how the columns are stored."""

from logitkit.families.base import Family, Terms
from logitkit.families.binomial import Binomial
from logitkit.families.multinomial import Multinomial


def family_for(classes: int) -> Family:
    return Binomial() if classes <= 2 else Multinomial(classes)


__all__ = ["Binomial", "Family", "Multinomial", "Terms", "family_for"]

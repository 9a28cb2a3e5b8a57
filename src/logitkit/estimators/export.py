"""A fitted estimator as a `Model`, which can be saved or turned into SQL."""

from typing import Any

import numpy as np

from logitkit.estimators.features import Features
from logitkit.formula.design import Design, Term, Variable
from logitkit.formula.syntax import column
from logitkit.model import Model


def as_model(classes: Any, coef: np.ndarray, features: Features | None) -> Model:
    """`features` is None for an array, whose model needs no design."""
    design = None if features is None else _design(features)
    return Model("y", tuple(np.asarray(classes).tolist()), coef, design, None)


def _design(features: Features) -> Design:
    variables: dict[str, Variable] = {}
    terms: list[Term] = []
    # A frame with no names has its columns known by number.
    for j, name in enumerate(map(str, features.columns or range(features.width))):
        variables[name] = Variable(column(name), tuple(features.levels[j]) if j in features.levels else None)
        start = terms[-1].stop if terms else 0
        terms.append(Term((name,), (False,), start, start + variables[name].width(False)))
    return Design(variables, terms)

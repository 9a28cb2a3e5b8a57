"""A fitted estimator as a `Model`, which can be saved or turned into SQL."""

from typing import Any

import numpy as np

from logitkit.formula.design import Design, Term, Variable
from logitkit.formula.syntax import column
from logitkit.matrix import is_sparse
from logitkit.model import Model


def as_model(estimator: Any) -> Model:
    """From the public attributes as they are now, since programs edit those by hand."""
    slopes = estimator.coef_.toarray() if is_sparse(estimator.coef_) else np.asarray(estimator.coef_)
    coef = np.empty((slopes.shape[1] + 1, len(slopes)))
    coef[0], coef[1:] = estimator.intercept_, slopes.T
    classes = tuple(np.asarray(estimator.classes_).tolist())
    return Model("y", classes, coef[:, 0] if len(slopes) == 1 else coef, _design(estimator), None)


def _design(estimator: Any) -> Design | None:
    features = getattr(estimator, "_features", None)
    names = getattr(estimator, "feature_names_in_", None)
    if names is None and features is None:
        return None
    variables: dict[str, Variable] = {}
    terms: list[Term] = []
    # A frame with no names has its columns known by number.
    for j, name in enumerate(map(str, range(estimator.n_features_in_) if names is None else names)):
        variables[name] = Variable(column(name), None if features is None else features.levels.get(j))
        start = terms[-1].stop if terms else 0
        terms.append(Term((name,), (False,), start, start + variables[name].width(False)))
    return Design(variables, terms)

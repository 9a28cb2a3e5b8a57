"""`logitkit.fit`."""

import math
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

from logitkit.engine import Penalty, solve
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Choices, is_formula, prepare
from logitkit.fitting.result import Fit
from logitkit.model.files import files_named
from logitkit.sources import Memory


def fit(
    formula_or_X: Any,
    data_or_y: Any,
    /,
    *,
    event: Any = None,
    reference: Mapping[str, Any] | None = None,
    weights: Any = None,
    penalty: float | None = None,
) -> Fit:
    """Fit a logistic regression, as `fit("y ~ a + b", data)` or `fit(X, y)`.

    The data is a path, a dict of columns, or a pandas, Polars or Arrow table; X may also be an array or a
    sparse matrix. More than two labels make the model multinomial. A table's incomplete rows are dropped.

    Args:
        event: The label whose probability is modelled. By default the later of the two in sort order.
        reference: Baseline levels by column name, the outcome's too. By default the first level.
        weights: A column's name, or one number for each row. A weight of 3 counts as three such rows.
        penalty: Adds `penalty / 2` times the sum of squared coefficients, but for the intercept, to the
            sum of the losses. A penalised fit gives estimates only.
    """
    strength = 0.0 if penalty is None else penalty
    if not (isinstance(strength, Real) and 0 <= strength < math.inf):
        raise OptionError(f"`penalty` must be a finite number, zero or more, not {penalty!r}.")
    if not isinstance(reference, Mapping | None):
        raise OptionError(
            f"`reference` must map columns to levels, such as {{'race': 2}}, not {reference!r}."
        )
    baselines = {str(name): level for name, level in (reference or {}).items()}
    problem = prepare(formula_or_X, data_or_y, Choices(event, baselines, weights))
    solution = solve(
        Memory(problem.rows),
        classes=len(problem.classes),
        names=problem.names,
        intercept=problem.intercept,
        penalty=Penalty(strength=float(strength)),
        covariance=not strength,
    )
    for warning in solution.warnings:
        warnings.warn(warning, stacklevel=2)
    files = files_named(None if is_formula(formula_or_X) else formula_or_X, data_or_y)
    return Fit(problem, solution, float(strength), weights if isinstance(weights, str) else None, files)

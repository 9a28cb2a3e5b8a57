"""Columns that a penalty leaves alone can still be aliased or separate the rows. This settles that first."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.engine.data import Data, prepare
from logitkit.engine.likelihood import Likelihood, null_objective
from logitkit.engine.penalised.modelled import Narrowed, narrowed
from logitkit.engine.penalised.penalty import Penalty
from logitkit.engine.unpenalised.maximum import maximise
from logitkit.solvers import Goal
from logitkit.sources import Rows, Source


@dataclass
class Exempt:
    objective: Likelihood  # without the separated outcomes, and the coefficients left undetermined
    aliased: np.ndarray
    signs: np.ndarray
    push: np.ndarray  # added to the coefficients, it makes the separated rows certain
    rows: int


def settle_exempt(source: Source, data: Data, objective: Likelihood, penalty: Penalty) -> Exempt | None:
    """None if those columns hold no surprise. `source` is the one that `data` was prepared from."""
    if penalty.strength and (penalty.factors is None or penalty.factors.all()):
        return None
    shape, family = objective.held.shape, objective.family
    lower, upper = penalty.bounds(shape[0])
    exempt = np.ones(shape[0] - 1, bool) if not penalty.strength else penalty.factors == 0
    bounded = np.isfinite(lower) | np.isfinite(upper)
    columns = np.flatnonzero(exempt & ~(bounded[1:] & bool(family.outputs)))
    intercept = bool(objective.is_free[0].any())
    while len(columns):
        alone, rows = (
            prepare(narrowed(source, columns), len(data.totals), intercept),
            np.append(0, columns + 1),
        )
        plain = null_objective(alone, family, intercept, baseline=True)
        maximum = maximise(alone, plain, Goal(1e-8), exact=False)
        found = maximum.separation
        signs = np.zeros(shape, np.int8)
        signs[rows] = found.signs if found else 0
        each = signs.reshape(shape[0], -1)[:, 0]
        # A bound keeps a coefficient finite, and may be all that tells an aliased column from its twin.
        blocked = ((each < 0) & (lower > -np.inf) | (each > 0) & (upper < np.inf))[rows]
        if not (blocked := blocked | (maximum.aliased & bounded[rows].any())).any():
            break
        columns = columns[~blocked[1:]]
    if not len(columns) or not (found or maximum.aliased.any()):
        return None
    coef, push = objective.held.copy(), np.zeros(shape)
    held, aliased = np.zeros(shape, bool), np.zeros(shape[0], bool)
    rest = maximum.objective.coef(maximum.result.theta)
    coef[rows], held[rows], aliased[rows] = rest, ~maximum.objective.is_free, maximum.aliased
    if found:
        push[rows] = found.coef - rest
    remaining = maximum.objective.source.derive(partial(_widen, data.center))
    remaining.layout = source.layout
    objective = replace(objective.holding(coef, held), source=remaining)
    return Exempt(objective, aliased, signs, push, found.rows if found else 0)


def _widen(center: np.ndarray, part: Narrowed) -> Rows:
    assert part.whole is not None
    return Rows(part.whole.X.centered(center), part.y, part.weights, part.offset, part.groups)

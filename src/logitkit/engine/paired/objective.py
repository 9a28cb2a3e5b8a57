"""Maximise an ordinal or conditional likelihood. If it looks unsound, its binary twin says what is wrong."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import NonFinite, prepare
from logitkit.engine.likelihood import null_objective
from logitkit.engine.unpenalised.maximum import maximise
from logitkit.engine.unpenalised.null_space import SUSPECT, null_space
from logitkit.engine.unpenalised.separation import conclude, excluded
from logitkit.families import Binomial
from logitkit.families.paired import Paired, Twin
from logitkit.solvers import Cholesky, Goal, Point, Result, Status, newton
from logitkit.sources import Memory

_ROUNDS = 50  # of adding pairs to a twin


@dataclass
class Restricted:
    """An objective over the `free` parameters. The others stay at their starting values."""

    family: Paired
    free: np.ndarray

    def full(self, theta: np.ndarray) -> np.ndarray:
        values = self.family.start.copy()
        values[self.free] = theta
        return values

    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point:
        loss, gradient, square = self.family.sums(self.full(theta), hessian)
        square = None if square is None else square[self.free][:, self.free]
        return Point(theta, loss, gradient[self.free], hessian=square)

    def first(self) -> Point:
        return self.at(self.family.start[self.free], hessian=True)


class Summit(NamedTuple):
    objective: Restricted  # under separation, its limit
    result: Result
    theta: np.ndarray  # every parameter, far enough out to be certain under separation
    aliased: np.ndarray
    signs: np.ndarray  # of the infinite parameters
    loose: np.ndarray  # a direction that moves all that the rows leave undetermined
    separated: int = 0  # rows


def climb(family: Paired, goal: Goal, unit: float) -> Summit:
    """`unit` is the weight of an average row."""
    size = len(family.start)
    objective = Restricted(family, np.arange(size))
    point, guides = objective.first(), [family.start]
    assert point.hessian is not None
    if not math.isfinite(point.value + point.hessian.sum()):
        raise NonFinite
    curved = (point.hessian.diagonal() > family.noise).all()
    if not size or (curved and Cholesky(point.hessian).independent(SUSPECT)):
        result = newton(objective, point, goal._replace(drift=1e-3 * unit))
        if result.status is Status.CONVERGED:
            none = np.zeros(size)
            return Summit(objective, result, result.theta, none > 0, none, none)
        guides = [result.theta]
    for _ in range(_ROUNDS):
        summit = _with_twin(family, family.twin(guides), goal)
        # A twin that lacks some pairs may find a direction that those go against. The loss then shows it.
        limit = summit.result.value
        if not summit.separated or family.sums(summit.theta, False)[0] <= limit + 1e-8 * (limit + unit):
            return summit
        guides.append(summit.theta)
    return summit._replace(result=summit.result._replace(status=Status.STOPPED))


def _with_twin(family: Paired, twin: Twin, goal: Goal) -> Summit:
    data = prepare(Memory(twin.rows), 2, centered=False)
    found = maximise(data, null_objective(data, Binomial(), False, True), Goal(absolute=1e-10), exact=True)
    rest, separated = found.objective, 0
    if found.splits:
        certain = np.concatenate(rest.source.map(lambda part: excluded(rest.family, part)[:, 0]))
        family, separated = twin.limit(certain)
    objective = Restricted(family, np.flatnonzero(rest.is_free[1:]))
    result = newton(objective, objective.first(), goal)
    theta = objective.full(result.theta)
    if not found.splits:
        return Summit(objective, result, theta, found.aliased[1:], 0 * theta, 0 * theta)
    separation = conclude(data, found.splits, rest, np.append(0.0, theta))
    whole = replace(found.splits[0].objective, source=rest.source)
    loose = whole.spread(null_space(data, whole, lambda block: excluded(rest.family, block)).any_direction())
    aliased, signs = found.aliased[1:], separation.signs[1:]
    return Summit(objective, result, separation.coef[1:], aliased, signs, loose[1:], separated)

"""Find rows that some direction of the coefficients predicts perfectly, at no cost to any other row.

The solver's drift says which rows to suspect. If they are separated, the remaining rows leave that
direction undetermined, so it lies in their null space. That space is small, and the direction in it
is nearly always the one the solver has taken; a linear programme settles the other cases.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.null_space import NullSpace, null_space
from logitkit.families import Family
from logitkit.sources import Rows

_CERTAIN = 40.0  # a margin at which a probability rounds to 1
_MAX_PROGRAMME = 50_000  # constraints


@dataclass
class Separation:
    coef: np.ndarray  # moved along the direction until the separated rows are certain
    signs: np.ndarray  # of the infinite coefficients, for the columns as given
    held: np.ndarray  # with these fixed, the remaining rows determine the others
    rows: int  # how many have an outcome ruled out
    complete: bool


@dataclass
class _Direction:
    """A direction, and the margin below which a row is level with it to within rounding."""

    family: Family
    coef: np.ndarray
    level: float

    def margins(self, block: Rows) -> np.ndarray:
        margins = self.family.margins(block.X.times(self.coef), block.y)
        return margins if block.weights is None else margins * (block.weights > 0)[:, None]

    def favours(self, block: Rows) -> np.ndarray:
        return self.margins(block) > self.level

    def touches(self, block: Rows) -> np.ndarray:
        return np.abs(self.margins(block)) > self.level


def complete_separation(data: Data, objective: Likelihood, theta: np.ndarray) -> Separation | None:
    """If `theta` puts every row on its own side, it is the proof."""
    direction = _Direction(objective.family, objective.spread(theta), 0.0)
    (pairs,) = objective.source.sum(partial(_count_favoured, direction))
    if pairs < data.counted * (max((2, *objective.family.outputs)) - 1):
        return None
    free = objective.is_free
    return _separation(data, objective, objective.coef(theta), direction, free, free, complete=True)


def find_separation(
    data: Data, objective: Likelihood, theta: np.ndarray, step: np.ndarray
) -> Separation | None:
    """`step` is the solver's next move from `theta`, shaped like the coefficients."""
    family = objective.family
    if complete := complete_separation(data, objective, theta):
        return complete
    coef, scale = objective.coef(theta), objective.per_coefficient(data.scale)

    def along(vector: np.ndarray) -> _Direction:
        return _Direction(family, objective.spread(vector), 1e-9 * float(np.abs(vector) @ scale))

    rising, decided = _Direction(family, step, 0.05), _Direction(family, coef, 15.0)
    space = null_space(data, objective, partial(_either, rising, decided))
    if not space.dependent.any():
        return None
    amounts = np.random.default_rng(0).uniform(1, 2, space.dependent.sum())
    probe, direction = along(space.combine(amounts / scale[space.dependent])), along(space.project(theta))
    touched, failed = objective.source.sum(partial(_count_failures, probe, direction))
    if failed:
        if space.basis is None or touched > _MAX_PROGRAMME:
            return None
        direction = along(space.combine(_widest_direction(objective, space, probe)))
        space = null_space(data, objective, direction.favours)
    if not touched or not space.dependent.any():
        return None
    held = objective.spread(space.dependent) > 0
    return _separation(data, objective, coef, direction, _undetermined(data, objective, space), held)


def _separation(
    data: Data,
    objective: Likelihood,
    coef: np.ndarray,
    direction: _Direction,
    infinite: np.ndarray,
    held: np.ndarray,
    complete: bool = False,
) -> Separation:
    rows, distances = zip(
        *objective.source.map(partial(_distance_to_certainty, coef, direction)), strict=True
    )
    signs = np.where(data.uncentered(direction.coef) < 0, -1, 1) * infinite
    return Separation(coef + max(distances) * direction.coef, signs, held, int(sum(rows)), complete)


def _undetermined(data: Data, objective: Likelihood, space: NullSpace) -> np.ndarray:
    """The coefficients that move in the null space. The intercept's part depends on the centring."""
    moving = space.dependent if space.basis is None else space.basis.any(axis=1)
    amounts = np.random.default_rng(1).uniform(1, 2, space.dependent.sum())
    probe = objective.spread(space.combine(amounts / space.scale[space.dependent]))
    undetermined = objective.spread(moving) > 0
    rounding = 1e-9 * (np.abs(probe[0]) + np.abs(data.center) @ np.abs(probe[1:]))
    undetermined[0] = np.abs(data.uncentered(probe)[0]) > rounding
    return undetermined


def _widest_direction(objective: Likelihood, space: NullSpace, probe: _Direction) -> np.ndarray:
    """The mix of null directions that favours the most rows and goes against none."""
    from scipy import sparse
    from scipy.optimize import linprog

    assert space.basis is not None
    axes = [_Direction(objective.family, objective.spread(axis), 0.0) for axis in space.basis.T]
    margins = np.vstack(objective.source.map(partial(_touched_margins, probe, axes)))
    units = np.maximum(np.abs(margins).max(axis=0), 1e-300)
    margins /= units
    margins = np.unique(margins / np.abs(margins).max(axis=1, keepdims=True), axis=0)
    rows, size = margins.shape
    answer = linprog(
        np.append(np.zeros(size), -np.ones(rows)),
        sparse.hstack([sparse.csr_array(-margins), sparse.eye_array(rows)]),
        np.zeros(rows),
        bounds=[(None, None)] * size + [(0, 1)] * rows,
    )
    return answer.x[:size] / units if answer.success and answer.fun < -0.5 else np.zeros(size)


def _either(first: _Direction, second: _Direction, block: Rows) -> np.ndarray:
    return first.favours(block) | second.favours(block)


def _count_favoured(direction: _Direction, part: Rows) -> tuple[int]:
    return (sum(np.count_nonzero(direction.favours(block)) for block in part.blocks),)


def _count_failures(probe: _Direction, direction: _Direction, part: Rows) -> tuple[int, int]:
    touched = failed = 0
    for block in part.blocks:
        moved = probe.touches(block)
        touched += np.count_nonzero(moved)
        failed += np.count_nonzero(moved & ~direction.favours(block))
    return touched, failed


def _touched_margins(probe: _Direction, axes: list[_Direction], part: Rows) -> np.ndarray:
    touched = np.concatenate([probe.touches(block) for block in part.blocks])
    rows = np.flatnonzero(touched.any(axis=1))
    chosen = part.take(rows)
    return np.column_stack([axis.margins(chosen)[touched[rows]] for axis in axes])


def _distance_to_certainty(coef: np.ndarray, direction: _Direction, part: Rows) -> tuple[int, float]:
    rows, distance = 0, 0.0
    for block in part.blocks:
        gains = direction.margins(block)
        if (favoured := gains > direction.level).any():
            rows += np.count_nonzero(favoured.any(axis=1))
            margins = direction.family.margins(block.predictor(coef), block.y)
            distance = max(distance, ((_CERTAIN - margins[favoured]) / gains[favoured]).max())
    return rows, distance

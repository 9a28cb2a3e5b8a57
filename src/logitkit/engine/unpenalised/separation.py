"""Find rows that some direction of the coefficients predicts perfectly, at no cost to any other row.

The solver's drift says which rows to suspect. If they are separated, the remaining rows leave that
direction undetermined, so it lies in their null space. That space is small, and the direction in it
is nearly always the one the solver has taken; a linear programme settles the other cases.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.unpenalised.null_space import NullSpace, null_space
from logitkit.families import Family
from logitkit.sources import Rows

_CERTAIN = 40.0  # a margin at which a probability rounds to 1
EXCLUDED = 1e12  # the margin, given through the offset, of outcomes that an earlier direction ruled out
_MAX_PROGRAMME = 50_000  # constraints


@dataclass
class _Direction:
    """A direction, and the margin below which a row is level with it to within rounding."""

    family: Family
    coef: np.ndarray
    level: float

    def margins(self, block: Rows) -> np.ndarray:
        """Zero where a row has no weight, or the rival is already ruled out."""
        margins = self.family.margins(block.X.times(self.coef), block.y)
        if block.offset is not None:
            margins[excluded(self.family, block)] = 0.0
        return margins if block.weights is None else margins * (block.weights > 0)[:, None]

    def favours(self, block: Rows) -> np.ndarray:
        return self.margins(block) > self.level

    def touches(self, block: Rows) -> np.ndarray:
        return np.abs(self.margins(block)) > self.level


@dataclass
class Split:
    """A separating direction of `objective`, and the null space of the rows that it leaves level."""

    objective: Likelihood
    direction: _Direction
    space: NullSpace

    def remainder(self, coef: np.ndarray) -> Likelihood:
        """The objective in the limit along the direction, over the coefficients that it still determines."""
        held = self.objective.holding(coef, self.objective.spread(self.space.dependent) > 0)
        return replace(held, source=held.source.derive(partial(_exclude, self.direction)))


@dataclass
class Separation:
    coef: np.ndarray  # moved along the directions until the separated rows are certain
    signs: np.ndarray  # of the infinite coefficients, for the columns as given
    rows: int  # how many have an outcome ruled out


def complete_split(data: Data, objective: Likelihood, theta: np.ndarray) -> Split | None:
    """If `theta` puts every row on its own side, it is the proof."""
    direction = _Direction(objective.family, objective.spread(theta), 0.0)
    (pairs,) = objective.source.sum(partial(_count_favoured, direction))
    if pairs < data.counted * (max((2, *objective.family.outputs)) - 1):
        return None
    everything = NullSpace(np.ones(len(theta), bool), None, objective.per_coefficient(data.scale))
    return Split(objective, direction, everything)


def find_split(data: Data, objective: Likelihood, theta: np.ndarray, step: np.ndarray) -> Split | None:
    """`step` is the solver's next move from `theta`."""
    if complete := complete_split(data, objective, theta):
        return complete
    family, scale = objective.family, objective.per_coefficient(data.scale)

    def along(vector: np.ndarray, level: float = 1e-9) -> _Direction:
        return _Direction(family, objective.spread(vector), level * float(np.abs(vector) @ scale))

    rising = _Direction(family, objective.spread(step), 0.05)
    decided = _Direction(family, objective.coef(theta), 15.0)
    space = null_space(data, objective, partial(ruled_out_by, family, (rising, decided)))
    if not space.dependent.any():
        return None
    probe, direction = along(space.any_direction()), along(space.project(theta))
    touched, failed = objective.source.sum(partial(_count_failures, probe, direction))
    if failed:
        if space.basis is None or touched > _MAX_PROGRAMME:
            return None
        vector = space.combine(_widest_direction(objective, space, probe))
        space = null_space(data, objective, partial(ruled_out_by, family, (along(vector, 1e-7),)))
        direction = along(space.project(vector))
    return Split(objective, direction, space) if touched and space.dependent.any() else None


def conclude(data: Data, splits: list[Split], rest: Likelihood, coef: np.ndarray) -> Separation:
    """Each split divides the remainder of the one before. `coef` is the optimum of `rest`, the last one."""
    whole, space, family = splits[0].objective, splits[0].space, rest.family
    if len(splits) > 1:
        space = null_space(data, replace(whole, source=rest.source), partial(ruled_out_by, family, ()))
    signs = np.ones(coef.shape, np.int8)
    for split in reversed(splits):  # a later direction may set back an earlier one's rows, never the reverse
        distance = max(split.objective.source.map(partial(_distance_to_certainty, coef, split.direction)))
        coef = coef + distance * split.direction.coef
        moves = data.uncentered(split.direction.coef)
        signs = np.where(split.direction.level < (np.abs(moves).T * data.scale).T, np.sign(moves), signs)
    (rows,) = rest.source.sum(partial(_count_excluded, family))
    return Separation(coef, (signs * _undetermined(data, whole, space)).astype(np.int8), int(rows))


def _undetermined(data: Data, objective: Likelihood, space: NullSpace) -> np.ndarray:
    """The coefficients that move in the null space. The intercept's part depends on the centring."""
    moving = space.dependent if space.basis is None else np.count_nonzero(space.basis, axis=1)
    probe = objective.spread(space.any_direction())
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


def excluded(family: Family, block: Rows) -> np.ndarray:
    offset = np.zeros((len(block), *family.outputs)) if block.offset is None else block.offset
    return family.margins(offset, block.y) > EXCLUDED / 2


def ruled_out_by(family: Family, directions: tuple[_Direction, ...], block: Rows) -> np.ndarray:
    return np.logical_or.reduce(
        [excluded(family, block), *(direction.favours(block) for direction in directions)]
    )


def _exclude(direction: _Direction, part: Rows) -> Rows:
    ruled_out = np.concatenate([direction.favours(block) for block in part.blocks])
    offset = EXCLUDED * np.sign(direction.family.undecided(ruled_out, part.y))
    return part.changed(offset=offset if part.offset is None else offset + part.offset)


def _count_excluded(family: Family, part: Rows) -> tuple[int]:
    return (int(excluded(family, part).any(axis=1).sum()),)


def _count_favoured(direction: _Direction, part: Rows) -> tuple[int]:
    return (sum(int(direction.favours(block).sum()) for block in part.blocks),)


def _count_failures(probe: _Direction, direction: _Direction, part: Rows) -> tuple[int, int]:
    touched = failed = 0
    for block in part.blocks:
        moved = probe.touches(block)
        touched += int(moved.sum())
        failed += int((moved & ~direction.favours(block)).sum())
    return touched, failed


def _touched_margins(probe: _Direction, axes: list[_Direction], part: Rows) -> np.ndarray:
    touched = np.concatenate([probe.touches(block) for block in part.blocks])
    rows = np.flatnonzero(touched.any(axis=1))
    chosen = part.take(rows)
    return np.column_stack([axis.margins(chosen)[touched[rows]] for axis in axes])


def _distance_to_certainty(coef: np.ndarray, direction: _Direction, part: Rows) -> float:
    distance = 0.0
    for block in part.blocks:
        gains = direction.margins(block)
        if (favoured := gains > direction.level).any():
            margins = direction.family.margins(block.predictor(coef), block.y)
            distance = max(distance, ((_CERTAIN - margins[favoured]) / gains[favoured]).max())
    return distance

"""Fits with an L1 penalty or bounds, on a working set of coefficients.

The solver sees only the coefficients that are not zero, and those whose gradients come close to freeing
them. One pass over all the columns then checks the optimality conditions, for several strengths at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import Data, NonFinite
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.methods.strategy import WIDE_SLACK, has_wild_row
from logitkit.engine.penalised.modellers import Modeller
from logitkit.engine.penalised.penalty import Penalty
from logitkit.families import Family
from logitkit.solvers import Goal, Limits, Point, ProximalNewton, Status
from logitkit.sources import Rows, Source

_SLACK = 1e-5  # a gradient this far past its penalty has about 1e-10 of the objective to offer
_NEAR = 0.8  # of its penalty, from which a gradient puts a coefficient in the working set
_BATCH_SPAN = 0.68  # strengths within this ratio share a working set and a check
_LOOSE = Goal(2e-3)
_FEW = 128  # coefficients, which are quicker to keep than to screen


class Fitted(NamedTuple):
    coef: np.ndarray
    loss: float
    steps: int
    status: Status


@dataclass
class Narrowed(Rows):
    """Rows with only the working columns."""

    whole: Rows | None = None


class Lasso:
    """`objective` gives the data, the family and the start. Arrays have a column for each class, or one."""

    def __init__(self, data: Data, objective: Likelihood, penalty: Penalty) -> None:
        self.data, self.objective = data, replace(objective, symmetric=False)
        size = len(objective.held)
        self.l1, self.ridge = penalty.weights(data)
        self.lower, self.upper = penalty.bounds(size)
        self.coef = objective.held.reshape(size, -1).clip(self.lower[:, None], self.upper[:, None])
        self.allowed = objective.is_free.reshape(size, -1) & (self.lower < self.upper)[:, None]
        self.always = self.allowed & (self.l1 == 0)[:, None]
        # Working sets may start as large as a pass over all the columns makes it worth.
        self.opening = int(min(data.counted / 4, Costs(objective).pass_time / 1500))
        self.scale = data.scale if objective.family.outputs else np.ones(size)
        self.pressure: np.ndarray | None = None

    def largest_strength(self) -> float:
        """The least at which every coefficient with an L1 weight is zero."""
        self._solve(self.always | (self.coef != 0), [1e30], Goal(1e-12), check=False)
        return float(self._pressure_now().max())

    def fit(self, strengths: Sequence[float], goal: Goal) -> Iterator[Fitted]:
        """From strong to weak, each fit starting from the last."""
        if self.coef.size <= _FEW or not self.l1.any() or not min(strengths):
            yield from self._solve(self.allowed, strengths, goal, check=False)[0]
            return
        todo, working, rounds, steps = list(strengths), self.always, 0, 0
        while todo:
            batch = [strength for strength in todo[:12] if strength >= _BATCH_SPAN * todo[0]]
            # If the set keeps proving wrong, it only grows, which bounds the rounds.
            working, settled = self._working_set(batch[0], batch[-1], working if rounds > 8 else self.always)
            fits, pressures = self._solve(
                working, batch if settled else batch[:1], goal if settled else _LOOSE
            )
            for strength, fitted, pressure in zip(batch, fits, pressures, strict=False):
                self.coef, self.pressure = fitted.coef.reshape(self.coef.shape), pressure
                rounds, steps = rounds + 1, steps + fitted.steps
                if not settled or (pressure[self.allowed & ~working] > strength * (1 + _SLACK)).any():
                    break
                yield fitted._replace(steps=steps)
                todo, rounds, steps = todo[1:], 0, 0

    def _working_set(self, first: float, last: float, kept: np.ndarray) -> tuple[np.ndarray, bool]:
        """The coefficients to solve for, and whether so few are new that an exact solve is worth its time."""
        pressure, working = self._pressure_now(), kept | (self.coef != 0)
        size = int(working.sum())
        candidates = np.flatnonzero((pressure > _NEAR * last) & self.allowed & ~working)
        wanting = int((pressure.flat[candidates] > 1.1 * first).sum())
        room = (
            max(size, 100, self.opening)
            if wanting > size // 2
            else max(size // (1 if first == last else 2), 2 * wanting, 100)
        )
        if len(candidates) > room:
            candidates = candidates[np.argpartition(-pressure.flat[candidates], room)[:room]]
        working.flat[candidates] = True
        return working, wanting <= max(size // 2, 20) or kept is not self.always

    def _pressure_now(self) -> np.ndarray:
        if self.pressure is None:
            coef = self.coef.reshape(self.objective.held.shape)
            columns = np.flatnonzero(self.coef[1:].any(axis=1))
            source = narrowed(self.objective.source, columns)
            (self.pressure,) = self._pressures(
                replace(self.objective, source=source), [coef[np.append(0, columns + 1)]]
            )
        return self.pressure

    def _pressures(self, narrow: Likelihood, coefs: list[np.ndarray]) -> list[np.ndarray]:
        """For each set of coefficients, the strength below which each zero would start to move."""
        (gradients,) = narrow.source.sum(partial(_gradients, narrow.family, coefs))
        if not np.isfinite(gradients.sum()):
            raise NonFinite
        gradients = gradients.reshape(len(gradients), len(coefs), -1).transpose(1, 0, 2)
        inverse = np.divide(1, self.l1, out=np.zeros(len(self.l1)), where=self.l1 > 0)
        rising, falling = (-inverse * (self.upper > 0))[:, None], (inverse * (self.lower < 0))[:, None]
        return [np.maximum(gradient * rising, gradient * falling) for gradient in gradients]

    def _solve(
        self, working: np.ndarray, strengths: Sequence[float], goal: Goal, check: bool = True
    ) -> tuple[list[Fitted], list[np.ndarray]]:
        shape, classes = self.objective.held.shape, self.coef.shape[1]
        rows = np.append(0, np.flatnonzero((working | (self.coef != 0))[1:].any(axis=1)) + 1)
        layout = self.objective.source.layout
        narrowing = len(rows) < layout.narrowing_pays * len(working)
        rows = rows if narrowing else np.arange(len(working))
        source = narrowed(self.objective.source, rows[1:] - 1 if narrowing else None)
        k, j = np.nonzero((working & self.allowed)[rows].T)
        held, at = self.coef[rows].reshape(len(rows), *shape[1:]), rows[j]
        unit = Likelihood(
            source, self.objective.family, np.repeat(self.ridge[rows], classes), held, j * classes + k
        )
        fits, narrow_coefs = [], []
        for theta, loss, steps, status in _follow(
            unit, Limits(self.l1[at], self.lower[at], self.upper[at]), self.scale[rows], strengths, goal
        ):
            narrow_coefs.append(unit.coef(theta))
            coef = np.zeros(shape)
            coef[rows] = narrow_coefs[-1]
            fits.append(Fitted(coef, loss, steps, status))
        self.coef, self.pressure = fits[-1].coef.reshape(self.coef.shape), None
        if not check or (working == self.allowed).all():
            return fits, [np.zeros(self.coef.shape)] * len(fits)
        return fits, self._pressures(unit, narrow_coefs)


def _follow(
    unit: Likelihood, limits: Limits, scale: np.ndarray, strengths: Sequence[float], goal: Goal
) -> Iterator[tuple[np.ndarray, float, int, Status]]:
    """Solve for each strength in turn. `unit` and `limits` hold the penalties at a strength of 1."""
    theta, solver = unit.theta(unit.held), None
    for strength in strengths:
        objective = replace(unit, ridge=strength * unit.ridge)
        scaled = limits._replace(l1=strength * limits.l1)
        if not len(theta):
            yield theta, objective.loss(theta, objective.first(theta).value), 0, Status.CONVERGED
            continue
        if solver is None or unit.ridge.any():
            modeller = Modeller(objective, len(strengths))
            solver = ProximalNewton(objective, modeller, objective.first(theta, diagonal=True))
        slack = 1 if modeller.whole or len(strengths) > 1 or goal.relative > 1e-8 else WIDE_SLACK
        result = solver.minimise(
            scaled, goal._replace(relative=slack * goal.relative, max_steps=modeller.patience)
        )
        by_class = bool(unit.family.outputs) and not modeller.whole
        if result.status is Status.STOPPED or (by_class and has_wild_row(scale, objective, result.point)):
            modeller = Modeller(objective, thorough=True)
            solver = ProximalNewton(objective, modeller, objective.at(result.theta, diagonal=True))
            result = solver.minimise(scaled, goal).after(result.steps)
        theta = result.theta.clip(limits.lower, limits.upper)
        yield theta, _loss_after(objective, result.point, theta), result.steps, result.status


def _loss_after(objective: Likelihood, point: Point, theta: np.ndarray) -> float:
    """The last step is too short for anything but its first-order effect to show."""
    return objective.loss(theta, point.value + float(point.gradient @ (theta - point.theta)))


def narrowed(source: Source, columns: np.ndarray | None) -> Source:
    few = source.derive(partial(_narrow, columns))
    if columns is not None:
        few.layout = source.layout.rows(0, min(source.layout.shape[0], 32)).columns(columns)
    return few


def _narrow(columns: np.ndarray | None, part: Rows) -> Narrowed:
    return Narrowed(
        part.X if columns is None else part.X.columns(columns), part.y, part.weights, part.offset, whole=part
    )


def _gradients(family: Family, coefs: list[np.ndarray], part: Narrowed) -> tuple[np.ndarray]:
    """The loss's gradient in every column, side by side for each set of working coefficients."""
    assert part.whole is not None
    whole, start = part.whole, 0
    residuals = np.vstack([_residuals(family, coefs, block) for block in part.blocks])
    residuals = residuals.ravel() if residuals.shape[1] == 1 else residuals
    gradients = np.zeros((whole.X.shape[1] + 1, *residuals.shape[1:]))
    for block in whole.split(-(-len(whole) // max(whole.X.block_rows, 512))):
        block.X.add_transposed(residuals[start : start + len(block)], gradients)
        start += len(block)
    return (gradients,)


def _residuals(family: Family, coefs: list[np.ndarray], block: Rows) -> np.ndarray:
    return np.column_stack([family.terms(block.predictor(coef), block).residual for coef in coefs])

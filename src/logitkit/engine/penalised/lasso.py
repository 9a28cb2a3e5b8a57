"""Fits with an L1 penalty or bounds, on a working set of coefficients.

A solver sees only the coefficients that are not zero, and those whose gradients come close to freeing
them. One pass over all the columns then checks the optimality conditions, for several strengths at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from logitkit.engine.data import Data, NonFinite
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.costs import Costs
from logitkit.engine.penalised import columnwise, modelled
from logitkit.engine.penalised.penalty import Penalty
from logitkit.engine.penalised.working import Fitted, WorkingSet
from logitkit.solvers import Goal

_SLACK = 1e-5  # a gradient this far past its penalty has about 1e-10 of the objective to offer
_NEAR = 0.8  # of its penalty, from which a gradient puts a coefficient in the working set
_BATCH_SPAN = 0.68  # strengths within this ratio share a working set and a check
_MOST = 0.6  # of the coefficients, from which screening out the rest saves nothing
_LOOSE = Goal(2e-3)
_FEW = 128  # coefficients, which are quicker to keep than to screen


class Lasso:
    """`objective` gives the data, the family and the start. Arrays have a column for each class, or one."""

    def __init__(self, data: Data, objective: Likelihood, penalty: Penalty) -> None:
        self.data, self.objective = data, replace(objective, symmetric=False)
        size = len(objective.held)
        self.limits = np.array([*penalty.weights(data), *penalty.bounds(size)])
        self.l1, _, self.lower, self.upper = self.limits[:, :, None]
        self.coef = np.minimum(np.maximum(objective.held.reshape(size, -1), self.lower), self.upper)
        self.allowed = objective.is_free.reshape(size, -1) & (self.lower < self.upper)
        self.always = self.allowed & (self.l1 == 0)
        self.pressure: np.ndarray | None = None
        self.by_column = columnwise.suits(objective, self.limits)

    def largest_strength(self) -> float:
        """The least at which every coefficient with an L1 weight is zero."""
        working = self._working(self.always)
        fits, gradients = modelled.solve(working, [1e30], Goal(1e-12))
        self.coef = fits[0].coef.reshape(self.coef.shape)
        return float(self._pressures(gradients(), 1)[0].max())

    def fit(self, strengths: Sequence[float], goal: Goal) -> Iterator[Fitted]:
        """From strong to weak, each fit starting from the last."""
        screening = self.coef.size > _FEW and self.l1.any() and min(strengths)
        todo, moving, rounds, steps = list(strengths), self.allowed, 0, 0
        while todo:
            batch, settled = todo, True
            if screening:
                batch = [strength for strength in todo[:12] if strength >= _BATCH_SPAN * todo[0]]
                # If the set keeps proving wrong, it only grows, which bounds the rounds.
                moving, settled = self._choose(batch[0], batch[-1], moving if rounds > 8 else self.always)
            fits, pressures = self._solve(
                moving, batch if settled else batch[:1], goal if settled else _LOOSE
            )
            for strength, fitted, pressure in zip(batch, fits, pressures, strict=False):
                self.coef, self.pressure = fitted.coef.reshape(self.coef.shape), pressure
                rounds, steps = rounds + 1, steps + fitted.steps
                if not settled or (
                    pressure is not None and (pressure[~moving] > strength * (1 + _SLACK)).any()
                ):
                    break
                yield fitted._replace(steps=steps)
                todo, rounds, steps = todo[1:], 0, 0

    def _choose(self, first: float, last: float, kept: np.ndarray) -> tuple[np.ndarray, bool]:
        """The coefficients to solve for, and whether so few are new that an exact solve is worth its time."""
        if self.pressure is None:
            (self.pressure,) = self._pressures(modelled.gradients_at_start(self._working(self.always)), 1)
        pressure, moving = self.pressure, kept | (self.coef != 0)
        size = int(moving.sum())
        candidates = np.flatnonzero((pressure > _NEAR * last) & ~moving)
        wanting = int((pressure.flat[candidates] > 1.1 * first).sum())
        if wanting > size // 2:
            room = max(size, 100, self._opening)
        else:
            room = max(size // (1 if first == last else 2), 2 * wanting, 100)
        if len(candidates) > room:
            candidates = candidates[np.argpartition(-pressure.flat[candidates], room)[:room]]
        moving.flat[candidates] = True
        if size + len(candidates) > _MOST * moving.size:
            return self.allowed, True
        return moving, wanting <= max(size // (10 if first == last else 2), 20) or kept is not self.always

    @cached_property
    def _opening(self) -> int:
        """Working sets may start as large as a pass over all the columns makes it worth."""
        return int(min(self.data.counted / 2, Costs(self.objective).pass_time / 1500))

    def _working(self, moving: np.ndarray) -> WorkingSet:
        return WorkingSet(self.data, self.objective, self.limits, self.coef, moving & self.allowed)

    def _solve(
        self, moving: np.ndarray, strengths: Sequence[float], goal: Goal
    ) -> tuple[list[Fitted], Sequence[np.ndarray | None]]:
        """Fits for the first few `strengths`, at least, and the pressures that they leave, if any matter."""
        working = self._working(moving)
        fits: list[Fitted] = []
        if self.by_column and columnwise.pays(working):
            fits, gradients = columnwise.solve(working, strengths, goal)
            self.by_column = len(fits) == len(strengths)
        if not fits:
            fits, gradients = modelled.solve(working, strengths, goal)
        if moving is self.allowed or (moving >= self.allowed).all():
            return fits, [None] * len(fits)
        return fits, self._pressures(gradients(), len(fits))

    def _pressures(self, gradients: np.ndarray, count: int) -> list[np.ndarray]:
        """For each of `count` gradients side by side, the strength below which each zero would move."""
        if not np.isfinite(gradients.sum()):
            raise NonFinite
        rising, falling = self._levers
        each = gradients.reshape(len(gradients), count, -1).transpose(1, 0, 2)
        return [np.maximum(gradient * rising, gradient * falling) for gradient in each]

    @cached_property
    def _levers(self) -> tuple[np.ndarray, np.ndarray]:
        inverse = np.divide(1, self.l1, out=np.zeros(self.l1.shape), where=self.l1 > 0) * self.allowed
        return -inverse * (self.upper > 0), inverse * (self.lower < 0)

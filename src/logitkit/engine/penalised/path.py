"""Penalised fits, one strength after another, each starting from the last."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.starts import Start, warm_start
from logitkit.engine.methods.strategy import FINE, minimise
from logitkit.engine.penalised import row_space
from logitkit.engine.penalised.lasso import Lasso
from logitkit.engine.penalised.penalty import Penalty
from logitkit.engine.penalised.working import Fitted
from logitkit.solvers import Goal


def follow(
    data: Data,
    objective: Likelihood,
    penalty: Penalty,
    strengths: Sequence[float],
    tolerance: float,
    exact: bool,
) -> Iterator[Fitted]:
    """`objective` has no penalty of its own yet, and `strengths` fall."""
    if penalty.l1_ratio or penalty.bounded or (penalty.factors is not None and not penalty.factors.all()):
        # Along a path each fit starts close, so the step that follows a small gap all but closes it.
        goal = Goal(tolerance * (40 if len(strengths) > 20 else 0.3))
        if exact and objective.held.size <= 1000:
            goal = Goal(min(FINE, goal.relative))
        yield from Lasso(data, objective, penalty).fit(strengths, goal)
        return
    ridge, done = penalty.weights(data).ridge, 0
    if row_space.pays(data, objective, len(strengths)):
        space = row_space.RowSpace(data, objective, ridge)
        ones = np.append(0.0, np.ones(len(space.objective.held) - 1))  # the intercept goes free
        for small in _ridge(space.data, space.objective, ones, strengths, tolerance, exact):
            if not (fitted := space.lift(small, strengths[done], tolerance)):
                break
            done += 1
            yield fitted
    yield from _ridge(data, objective, ridge, strengths[done:], tolerance, exact)


def _ridge(
    data: Data,
    objective: Likelihood,
    ridge: np.ndarray,
    strengths: Sequence[float],
    tolerance: float,
    exact: bool,
) -> Iterator[Fitted]:
    if objective.family.outputs:
        ridge = np.repeat(ridge, objective.family.outputs)
    start = None
    found: list[tuple[float, np.ndarray]] = []
    for strength in strengths:
        objective = replace(objective, ridge=strength * ridge)
        start = start or warm_start(data, objective, objective.theta(objective.held))
        if len(found) == 2:  # coefficients move about linearly in the logarithm of the strength
            (a, older), (b, old) = found
            guess = old + min(math.log(b / strength) / math.log(a / b), 1.0) * (old - older)
            start = Start(guess)
        result = minimise(data, objective, start, tolerance, exact)
        start, found = Start(result.theta), [*found[-1:], (strength, result.theta)]
        coef = objective.coef(start.theta)
        if objective.symmetric:
            coef = coef - coef.mean(axis=1, keepdims=True)
        yield Fitted(coef, objective.loss(start.theta, result.value), result.steps, result.status)

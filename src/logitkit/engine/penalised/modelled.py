"""Solve a working set by proximal Newton on quadratic models. This serves every family and source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.methods.strategy import WIDE_SLACK, has_wild_row
from logitkit.engine.penalised.modellers import Modeller
from logitkit.engine.penalised.working import Fitted, Solved, WorkingSet, is_final, transposed
from logitkit.families import Family
from logitkit.solvers import Goal, Limits, Point, ProximalNewton, Status
from logitkit.sources import Rows, Source


@dataclass
class Narrowed(Rows):
    """Rows with only the working columns."""

    whole: Rows | None = None


def narrowed(source: Source, columns: np.ndarray | None) -> Source:
    few = source.derive(partial(_narrow, columns))
    if columns is not None:
        few.layout = source.layout.rows(0, min(source.layout.shape[0], 32)).columns(columns)
    return few


def solve(working: WorkingSet, strengths: Sequence[float], goal: Goal) -> Solved:
    unit = _objective(working)
    assert unit.free is not None
    l1, _, lower, upper = working.limits.take(working.places[unit.free // working.coef.shape[1]], 1)
    scale = working.data.scale[working.places] if unit.family.outputs else None
    narrow = list(_follow(unit, Limits(l1, lower, upper), scale, strengths, goal))
    fits = [fitted._replace(coef=working.widened(fitted.coef)) for fitted in narrow]
    return fits, partial(_gradients, unit, [fitted.coef for fitted in narrow])


def gradients_at_start(working: WorkingSet) -> np.ndarray:
    unit = _objective(working)
    return _gradients(unit, [unit.held])


def _objective(working: WorkingSet) -> Likelihood:
    """On the working columns, with the ridge at a strength of 1 and free coefficients class by class."""
    source, family, classes = working.objective.source, working.objective.family, working.coef.shape[1]
    narrowing = len(working.places) < source.layout.narrowing_pays * len(working.coef)
    places = working.places = working.places if narrowing else np.arange(len(working.coef))
    k, j = np.nonzero(working.moving[places].T)
    held = working.coef[places].reshape(len(places), *family.outputs)
    ridge = np.repeat(working.limits[1, places], classes)
    return Likelihood(
        narrowed(source, places[1:] - 1 if narrowing else None), family, ridge, held, j * classes + k
    )


def _follow(
    unit: Likelihood, limits: Limits, scale: np.ndarray | None, strengths: Sequence[float], goal: Goal
) -> Iterator[Fitted]:
    """Solve for each strength in turn. `unit` and `limits` hold the penalties at a strength of 1."""
    theta, solver = unit.theta(unit.held), None
    for strength in strengths:
        objective = replace(unit, ridge=strength * unit.ridge)
        scaled = limits._replace(l1=strength * limits.l1)
        if not len(theta):
            yield Fitted(unit.held, objective.loss(theta, objective.first(theta).value), 0, Status.CONVERGED)
            continue
        if solver is None or unit.ridge.any():
            modeller = Modeller(objective, len(strengths))
            solver = ProximalNewton(objective, modeller, objective.first(theta, diagonal=True))
        slack = 1 if modeller.whole or len(strengths) > 1 or goal.relative > 1e-8 else WIDE_SLACK
        quick = goal._replace(relative=slack * goal.relative, max_steps=modeller.patience)
        result = solver.minimise(scaled, quick)
        if result.status is Status.STOPPED or (not modeller.whole and _tied(scale, objective, result.point)):
            modeller = Modeller(objective, thorough=True)
            solver = ProximalNewton(objective, modeller, objective.at(result.theta, diagonal=True))
            result = solver.minimise(scaled, goal).after(result.steps)
        if result.status is Status.CONVERGED and is_final(goal) and _tied(scale, objective, result.point):
            result = solver.minimise(scaled, Goal(min(goal.relative, 1e-14))).after(result.steps)
        theta, point = result.theta.clip(limits.lower, limits.upper), result.point
        # The last step is too short for anything but its first-order effect to show.
        loss = objective.loss(theta, point.value + float(point.gradient @ (theta - point.theta)))
        yield Fitted(unit.coef(theta), loss, result.steps, result.status)


def _tied(scale: np.ndarray | None, objective: Likelihood, point: Point) -> bool:
    """Whether a wild row ties several classes together. It lets go only at a very small gap."""
    return scale is not None and has_wild_row(scale, objective, point)


def _narrow(columns: np.ndarray | None, part: Rows) -> Narrowed:
    X = part.X if columns is None else part.X.columns(columns)
    return Narrowed(X, part.y, part.weights, part.offset, whole=part)


def _gradients(unit: Likelihood, coefs: list[np.ndarray]) -> np.ndarray:
    gradients: np.ndarray = unit.source.sum(partial(_whole_gradients, unit.family, coefs))[0]
    return gradients


def _whole_gradients(family: Family, coefs: list[np.ndarray], part: Narrowed) -> tuple[np.ndarray]:
    """The loss's gradient in every column, side by side for each set of working coefficients."""
    assert part.whole is not None
    residuals = [
        np.column_stack([family.terms(block.predictor(coef), block).residual for coef in coefs])
        for block in part.blocks
    ]
    return transposed(part.whole.changed(weights=np.vstack(residuals)))

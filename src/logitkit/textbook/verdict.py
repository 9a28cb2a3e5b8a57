"""How a run ended, judged against the optimum and by its last steps."""

from enum import StrEnum

import numpy as np

from logitkit.textbook.cost import Optimum

_NEAR = 1e-3  # of the optimum's cost, and of the way down to it
_ROUNDING = 1e-10
_BLOWN_UP = 10  # times the starting cost


class Verdict(StrEnum):
    CONVERGED = "converged"
    FAR = "far from the optimum"
    OSCILLATING = "oscillating"
    DIVERGED = "diverged"
    NO_OPTIMUM = "no optimum"


def judge(costs: np.ndarray, thetas: np.ndarray, optimum: Optimum, noisy: bool) -> Verdict:
    """`noisy` runs rise and fall by chance, which counts only if it keeps them from the optimum."""
    gap = costs[-1] - optimum.cost
    if gap > _NEAR * min(optimum.cost, costs[0] - optimum.cost) + _ROUNDING * costs[0]:
        last = max(len(costs) // 4, min(len(costs), 5))
        recent = costs[-last:]
        if costs[-1] > costs[0] and np.sort(recent)[last // 2] > _BLOWN_UP * costs[0]:
            return Verdict.DIVERGED
        rises = np.diff(recent).clip(0)
        matters = 0.1 * gap if noisy else _ROUNDING * costs[0]
        bounces = rises.max(initial=0) > matters and rises.sum() > recent[0] - recent[-1]
        if bounces or (not noisy and _swings(thetas[-last:])):
            return Verdict.OSCILLATING
        if optimum.theta is not None:
            return Verdict.FAR
    return Verdict.NO_OPTIMUM if optimum.theta is None else Verdict.CONVERGED


def _swings(thetas: np.ndarray) -> bool:
    """Whether steps keep undoing each other. The cost can be the same on both sides of a valley."""
    if len(thetas) < 4:
        return False
    first, before, last = (np.abs(thetas[k + 1] - thetas[k]).max() for k in (0, -3, -2))
    return bool(np.abs(thetas[-1] - thetas[-3]).max() < 0.5 * before and last > 0.99 * first)

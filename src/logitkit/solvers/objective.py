"""All that a solver knows of a problem, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np

from logitkit.kernels.descent import STEADY

Operator = Callable[[np.ndarray], np.ndarray]


@dataclass(slots=True)
class Point:
    """A convex objective at `theta`, with as much of its curvature as was asked for."""

    theta: np.ndarray
    value: float
    gradient: np.ndarray
    diagonal: np.ndarray | None = None  # of the Hessian, from every row
    hessian: np.ndarray | None = None


class Objective(Protocol):
    def at(self, theta: np.ndarray, *, diagonal: bool = False, hessian: bool = False) -> Point: ...


class Status(Enum):
    CONVERGED = auto()
    DRIFTING = auto()  # little is left to gain, yet curvature keeps vanishing: the optimum may be infinite
    STOPPED = auto()  # out of steps, or no step helps


class Result(NamedTuple):
    point: Point  # the last one evaluated
    step: np.ndarray  # from there to the best guess at the optimum
    status: Status
    steps: int

    @property
    def theta(self) -> np.ndarray:
        return self.point.theta + self.step if self.status is Status.CONVERGED else self.point.theta

    def after(self, steps: int) -> "Result":
        return self._replace(steps=steps + self.steps)

    @property
    def value(self) -> float:
        gain = 0.5 * float(self.point.gradient @ self.step) if self.status is Status.CONVERGED else 0.0
        return self.point.value + gain


class Goal(NamedTuple):
    """When to stop, in terms of the gap: half the Newton decrement, which estimates what is left to gain.

    The gap does not depend on the columns' units.
    """

    relative: float = 0.0  # converged when the gap is this share of the objective,
    absolute: float = 0.0  # or this much
    ceiling: float = 1.0  # but no more than this share
    drift: float = 0.0  # below this gap, vanishing curvature is reported and not followed
    reach: np.ndarray | None = None  # how far a unit of each parameter moves a usual row
    max_steps: int = 1000
    trusting: bool = False  # believe a small gap at once; for starting values only

    def gap(self, point: Point) -> float:
        return max(self.relative * point.value, min(self.absolute, self.ceiling * abs(point.value)))

    def negligible(self, step: np.ndarray) -> bool:
        """Among many rows, a step may be nothing in log-odds and yet large beside the errors."""
        return (
            self.reach is not None
            and len(step) == len(self.reach)
            and float(np.abs(step * self.reach).max()) < 4e-9
        )

    def settled(self, share: float, step: np.ndarray) -> bool:
        """Among many rows, a small gap can hide a rare column that is still on the move."""
        return self.reach is None or share < 1e-4 or float(np.abs(step * self.reach).max()) < 1e-3


def steady(before: np.ndarray | None, after: np.ndarray | None, share: float = STEADY) -> bool:
    """Whether curvature held over a step, so that the quadratic model behind the gap can be trusted.

    A wild outlier, or a separated row, loses most of its curvature at each step. While it lasts, that
    curvature makes the gap look small however much is left to gain.
    """
    return before is not None and after is not None and bool((after >= share * before).all())

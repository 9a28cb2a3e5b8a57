"""Run a method, and write down each step."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Point
from logitkit.textbook import options
from logitkit.textbook.cost import Cost
from logitkit.textbook.trace import Method, Sweep, Trace

_MAX_RECORDED = 2**28  # coefficients, over all steps: 2 GB


def record(
    method: Method, J: Cost, points: Iterator[Point], steps: int, tol: float | None, rate: float | None = None
) -> Trace:
    """`points` are those after the start. One that overflows ends the run, and is left out."""
    steps, tol = options.count("steps", steps, 0), options.amount("tol", 0 if tol is None else tol)
    thetas, costs, overflowed = [J.in_data_units(J.start.theta)], [J.start.value], False
    with serial_blas, np.errstate(all="ignore"):
        for step in range(1, steps + 1):
            _require_room(step if tol else steps, thetas[0].size)
            point = next(points)
            theta = J.in_data_units(point.theta)
            if overflowed := not math.isfinite(point.value + theta.sum()):
                break
            thetas.append(theta)
            costs.append(point.value)
            if abs(costs[-1] - costs[-2]) < tol:
                break
    return Trace(method, rate, np.array(thetas), np.array(costs), overflowed, J)


def record_rates(
    method: Method, J: Cost, run: Callable[[float], Iterator[Point]], rate: Any, steps: int, tol: float | None
) -> Trace | Sweep:
    traces = [record(method, J, run(each), steps, tol, each) for each in options.rates(rate)]
    return Sweep(traces) if isinstance(rate, Iterable) else traces[0]


def _require_room(steps: int, size: int) -> None:
    if steps * size > _MAX_RECORDED:
        raise OptionError(
            f"Recording {steps:,} steps of {size:,} coefficients would take over 2 GB. "
            f"Ask for {_MAX_RECORDED // size:,} steps or fewer, or use lk.fit."
        )

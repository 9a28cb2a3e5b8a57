"""Stochastic gradient descent: shuffle the rows, and step after each one, or each small batch.

theta := theta - rate * (mean over the batch of (p - y) x  +  penalty / m * slopes)
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from logitkit.kernels.sgd import epoch, shuffle
from logitkit.solvers import Point
from logitkit.textbook import options
from logitkit.textbook.columns import by_rows
from logitkit.textbook.cost import Cost
from logitkit.textbook.record import record_rates
from logitkit.textbook.trace import Method


def _descend(J: Cost, X: Any, batch_size: int, decay: float, seed: int, rate: float) -> Iterator[Point]:
    random, order = np.random.default_rng(seed), np.arange(J.m)
    outputs = J.likelihood.held[0].size  # one for two classes, else one for each
    intercepts, slopes = np.zeros(outputs), np.zeros((outputs, len(J.problem.names)))
    errors = np.empty((min(batch_size, J.m), outputs))
    for epochs_done in count():
        step = rate / (1 + decay * epochs_done)
        shrink = 1 - step * J.penalty / J.m
        shuffle(order, random.random(J.m))
        epoch(X, J.y, order, errors, step, shrink, J.problem.intercept, intercepts, slopes)
        yield J(J.likelihood.theta(np.vstack([intercepts, slopes.T])))


def sgd(
    X: Any,
    y: Any,
    *,
    rate: float | Iterable[float] = 0.01,
    steps: int = 100,
    tol: float | None = None,
    seed: int = 0,
    batch_size: int = 1,
    decay: float = 0.0,
    penalty: float = 0.0,
    standardize: bool = False,
    event: Any = None,
) -> Any:
    """As `gradient_descent`, but `steps` and `tol` go by epochs: passes over all the rows.

    Args:
        seed: Decides the order of the rows, which is drawn anew for each epoch.
        batch_size: How many rows make one update.
        decay: After t epochs the rate is `rate / (1 + decay * t)`. At a fixed rate the noise never settles.
    """
    batch_size, seed = options.count("batch_size", batch_size, 1), options.count("seed", seed, 0)
    decay = options.amount("decay", decay)
    J = Cost(X, y, penalty, standardize, event)
    rows = by_rows(J.rows.X)
    stored = rows if isinstance(rows, np.ndarray) else (rows.indptr, rows.indices, rows.data)
    run = partial(_descend, J, stored, batch_size, decay, seed)
    return record_rates(Method.STOCHASTIC, J, run, rate, steps, tol)

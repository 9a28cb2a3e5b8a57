"""Samples of rows, reweighted to stand for all of them. They speed a fit up, and never judge it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.kernels import sampling
from logitkit.sources import Rows, Source


def by_class(data: Data, count: int) -> Source:
    """About `count` rows, in proportion to their weights, with more than their share from rare classes."""
    roots = np.sqrt(data.totals)
    rates = count / roots.sum() / np.where(roots > 0, roots, 1.0)
    sample = data.source.sample(partial(_by_class, rates))
    sample.rows = min(sample.rows, count)
    return sample


def _by_class(rates: np.ndarray, part: Rows) -> Rows:
    return part.reweighted(*_draw(part.weights, part.y, rates))


def by_curvature(curvature: np.ndarray, share: float, length: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Up to `share` of the rows, the more curved the likelier, and their factors, `length` at a time."""
    total = curvature.sum()
    if total > 0:
        rates = np.array([share * len(curvature) / total])
        rows, factors = _draw(curvature, np.zeros(len(curvature), np.uint8), rates)
        for start in range(0, len(rows), length):
            yield rows[start : start + length], factors[start : start + length]


def _draw(
    importance: np.ndarray | None, groups: np.ndarray, rates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    room = len(groups) + 1 if len(groups) < 2**17 else len(groups) // 8
    while True:
        rows, factors = np.empty(room, np.intp), np.empty(room)
        kept = sampling.draw(importance, groups, rates, rows, factors)
        if kept < room:
            return rows[:kept], factors[:kept]
        room = len(groups) + 1

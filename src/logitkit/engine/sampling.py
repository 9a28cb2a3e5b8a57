"""Samples of rows, reweighted to stand for all of them. They speed a fit up, and never judge it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from logitkit.engine.data import Data
from logitkit.families import Family
from logitkit.kernels import sampling
from logitkit.sources import Rows, Source


def by_class(data: Data, count: int) -> Source:
    """About `count` rows, in proportion to their weights, and with more than their share from rare classes."""
    roots = np.sqrt(data.totals)
    rates = count / roots.sum() / np.where(roots > 0, roots, 1.0)
    sample = data.source.derive(partial(_by_class, rates))
    sample.rows = count
    return sample


def _by_class(rates: np.ndarray, part: Rows) -> Rows:
    return part.reweighted(*_draw(part, part.weights, rates))


def by_curvature(family: Family, coef: np.ndarray, rate: float, part: Rows) -> Iterator[Rows]:
    """Blocks of rows, each row kept with chance `rate` times its curvature at `coef`."""
    if not len(part):
        return
    curvature = np.concatenate([family.terms(block.predictor(coef), block).curvature for block in part.blocks])
    rows, factors = _draw(part, curvature, np.full(max((2, *family.outputs)), rate))
    length = max(part.X.block_rows, min(2 * len(coef), 4096))
    for start in range(0, len(rows), length):
        yield part.reweighted(rows[start : start + length], factors[start : start + length])


def _draw(part: Rows, importance: np.ndarray | None, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    room = len(part) // 8 + 64
    while True:
        rows, factors = np.empty(room, np.intp), np.empty(room)
        kept = sampling.draw(importance, part.y, rates, rows, factors)
        if kept < room:
            return rows[:kept], factors[:kept]
        room = len(part) + 1

"""Each column's weighted sum, and its weighted sum of squares. The intercept's column comes first."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from logitkit.matrix import Matrix
from logitkit.sources import Rows, Source


def column_moments(source: Source, weigh: Callable[[Rows], np.ndarray]) -> Sequence[np.ndarray]:
    """`weigh` gives the weights of a block's rows."""
    return source.sum(partial(_of_part, weigh))


def moments(size: int, blocks: Iterable[tuple[Matrix, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    sums, squares = np.zeros(size), np.zeros(size)
    for X, weights in blocks:
        X.add_transposed(weights, sums, weights, squares)
    return sums, squares


def _of_part(weigh: Callable[[Rows], np.ndarray], part: Rows) -> tuple[np.ndarray, np.ndarray]:
    return moments(part.X.shape[1] + 1, ((block.X, weigh(block)) for block in part.blocks))

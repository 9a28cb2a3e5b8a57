"""Let transforms learn from all the parts, through sums alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from logitkit.errors import FormulaError
from logitkit.formula import Frame
from logitkit.formula.evaluate import numbers, train
from logitkit.formula.syntax import Node
from logitkit.formula.transforms import TRANSFORMS
from logitkit.formula.values import Values
from logitkit.sources.distant import Distant

_MAX_DISTINCT = 1_000_000
_BITS = 16  # of an order statistic, found on each pass
_SIGN = np.uint64(1 << 63)


def trained(label: str, node: Node, frames: Distant) -> Node:
    """The expression with what its transforms learn. Each of them costs a few passes."""
    node = node._replace(args=tuple(trained(label, arg, frames) for arg in node.args))
    if node.op not in TRANSFORMS:
        return node
    columns = [DistantValues(frames.derive(partial(_numbers, label, arg))) for arg in node.args]
    try:
        return node._replace(value=TRANSFORMS[node.op].learn(*columns, **node.value))
    except FormulaError as error:
        raise FormulaError(f"In {label}: {error}") from None


def _numbers(label: str, node: Node, frame: Frame) -> np.ndarray:
    return np.asarray(numbers(train(label, node, frame, learning=False)[1], node, frame), np.float64)


class DistantValues(Values):
    def __init__(self, parts: Distant) -> None:
        self.parts = parts
        counts, lows, highs = zip(*parts.map(_extent), strict=True)
        self.count, self._range = sum(counts), (min(lows), max(highs))

    def total(self, function: Callable[[np.ndarray], np.ndarray]) -> Any:
        return self.parts.sum(partial(_total, function))[0]

    def range(self) -> tuple[float, float]:
        return self._range

    def distinct(self, most: int | None = None) -> np.ndarray:
        values = np.empty(0)
        for more in self.parts.each(partial(_distinct, most or _MAX_DISTINCT)):
            values = np.union1d(values, more)[: most or _MAX_DISTINCT]
        if len(values) == _MAX_DISTINCT:
            raise FormulaError(f"{_MAX_DISTINCT:,} or more distinct values are too many to gather. Use ns().")
        return values

    def quantiles(self, levels: np.ndarray, low: float, high: float) -> np.ndarray | None:
        """Exactly NumPy's. Counts narrow each order statistic down, from its highest bits to its lowest."""
        (counts,) = self.parts.sum(partial(_count_digits, low, high, np.zeros(1, np.uint64), 64 - _BITS))
        if not counts.any():
            return None
        places = levels * (counts.sum() - 1)
        ranks = np.concatenate([np.floor(places), np.ceil(places)]).astype(np.int64)
        keys, which = np.zeros(len(ranks), np.uint64), np.zeros(len(ranks), np.intp)
        for shift in range(64 - _BITS, -1, -_BITS) if len(levels) else ():
            if shift < 64 - _BITS:
                prefixes, which = np.unique(keys, return_inverse=True)
                (counts,) = self.parts.sum(partial(_count_digits, low, high, prefixes, shift))
            below = counts.cumsum(axis=1)
            digits = np.array(
                [below[k].searchsorted(rank, "right") for k, rank in zip(which, ranks, strict=True)]
            )
            ranks -= (below - counts)[which, digits]
            keys = keys << np.uint64(_BITS) | digits.astype(np.uint64)
        under, over = np.split(np.where(keys >> np.uint64(63), keys ^ _SIGN, ~keys).view(np.float64), 2)
        return under + (over - under) * (places % 1)


def _extent(x: np.ndarray) -> tuple[int, float, float]:
    return len(x), *Values(x).range()


def _total(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> tuple[Any]:
    return (Values(x).total(function),)


def _distinct(most: int, x: np.ndarray) -> np.ndarray:
    return Values(x).distinct(most)


def _count_digits(
    low: float, high: float, prefixes: np.ndarray, shift: int, x: np.ndarray
) -> tuple[np.ndarray]:
    """For each prefix, how many values have each next digit, once their bits are made to sort as they do."""
    bits = x[(x >= low) & (x <= high)].view(np.uint64)
    keys = np.where(bits >= _SIGN, ~bits, bits ^ _SIGN) >> np.uint64(shift)
    heads = keys >> np.uint64(_BITS)
    which = prefixes.searchsorted(heads).clip(max=len(prefixes) - 1)
    cells = (which << _BITS | (keys & np.uint64(2**_BITS - 1)).astype(np.intp))[prefixes[which] == heads]
    return (np.bincount(cells, minlength=len(prefixes) << _BITS).reshape(len(prefixes), -1),)

"""What the two kinds of mistake cost."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import OptionError

_SHORT = {"fp": "false_positive", "fn": "false_negative"}


class Costs(NamedTuple):
    false_positive: float = 1.0
    false_negative: float = 1.0

    @classmethod
    def of(cls, given: Any) -> "Costs":
        """From None, a pair, or a dict with both fields' names."""
        if given is None:
            return cls()
        pair = list(given) if isinstance(given, tuple | list) or np.ndim(given) == 1 else []
        if isinstance(given, Mapping) and len(given) == 2:
            named = {_SHORT.get(key, key): cost for key, cost in given.items()}
            pair = [named.get(field) for field in cls._fields]
        if (
            len(pair) != 2
            or not all(isinstance(c, Real) and 0 <= float(c) < math.inf for c in pair)
            or not any(pair)
        ):
            raise OptionError(
                "`costs` must give the cost of a false positive and of a false negative, as (1, 5) or "
                f"{{'false_positive': 1, 'false_negative': 5}}: not negative, nor both zero. Got {given!r}."
            )
        return cls(*map(float, pair))

    @property
    def threshold(self) -> float:
        """The probability at which flagging a row and passing it cost the same."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def mean(self, confusion: np.ndarray) -> np.ndarray:
        """The cost a row, for one confusion matrix or a stack of them."""
        total = self.false_positive * confusion[..., 0, 1] + self.false_negative * confusion[..., 1, 0]
        return total / confusion.reshape(-1, 4)[0].sum()


class CostCurve(NamedTuple):
    """The mean cost a row, at rising thresholds from 0 to 1."""

    threshold: np.ndarray
    cost: np.ndarray

"""Checks of the methods' options."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from logitkit.errors import OptionError


def amount(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise OptionError(f"`{name}` must be a finite number, zero or more, not {value!r}.")
    return float(value)


def count(name: str, value: Any, least: int) -> int:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise OptionError(f"`{name}` must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def rates(rate: Any) -> list[float]:
    values: list[Any] = list(rate) if isinstance(rate, Iterable) else [rate]
    if not (values and all(isinstance(value, Real) and 0 < float(value) < math.inf for value in values)):
        raise OptionError(f"`rate` must be a finite number above zero, or a list of them, not {rate!r}.")
    return [float(value) for value in values]

"""What streamed and distributed sources share: parts that are worked on only when a result is asked for."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, Self, TypeVar

import numpy as np

from logitkit.kernels.threads import serial_blas
from logitkit.matrix import Matrix
from logitkit.sources.base import Source

T = TypeVar("T")
Steps = tuple[Callable[[Any], Any], ...]


class Distant(Source):
    """Parts may start as tables. Once steps have made them `Rows`, `describe` readies them for the engine.

    A step that gives None drops its part, which is how empty ones are left out.
    """

    distant = True
    steps: Steps = ()

    @abstractmethod
    def each(self, function: Callable[[Any], T]) -> Iterator[T]:
        """`function` of each part, in order."""

    def map(self, function: Callable[[Any], T]) -> list[T]:
        return list(self.each(function))

    def derive(self, function: Callable[[Any], Any]) -> Self:
        derived = copy(self)
        derived.steps = (*self.steps, function)
        return derived

    def describe(self, rows: int, layout: Matrix) -> Self:
        """The source to fit: it has this many rows in all, stored as `layout` is."""
        described = copy(self)
        described.rows, described.layout = rows, layout
        return described


def run(steps: Steps, part: Any) -> Any:
    with serial_blas, np.errstate(all="ignore"):
        for step in steps:
            if part is None:
                break
            part = step(part)
    return part

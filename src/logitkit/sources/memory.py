"""Rows in this process's memory, one part for each thread."""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.sources.base import Source
from logitkit.sources.rows import Rows

T = TypeVar("T")

_WORTH_A_THREAD = 150_000  # nanoseconds of a pass; waking a thread takes a good share of that


class Memory(Source):
    def __init__(self, data: Rows, outputs: int = 1) -> None:
        self.data = data
        self.rows = len(data)
        work = self.rows * data.X.pass_cost * outputs
        self.parts: list[Any] = data.split(min(thread_count(), int(work // _WORTH_A_THREAD), self.rows))

    def map(self, function: Callable[[Any], T]) -> list[T]:
        return parallel_map(function, self.parts)

    def derive(self, function: Callable[[Any], Any]) -> "Memory":
        derived = copy(self)
        derived.parts = self.map(function)
        return derived

    def sample(self, count: int) -> Rows:
        return self.data.take(self.data.spread(count))

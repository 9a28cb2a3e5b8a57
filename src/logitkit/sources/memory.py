"""Rows in this process's memory, one part for each thread."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.matrix import Matrix
from logitkit.sources.base import Source
from logitkit.sources.rows import Rows

T = TypeVar("T")

_WORTH_A_THREAD = 120_000  # nanoseconds of a pass; waking a thread takes a good share of that


class Memory(Source):
    def __init__(self, data: Rows) -> None:
        self.whole: Rows | None = data
        self.rows, self.layout = len(data), data.X
        worthwhile = int(self.rows * data.X.pass_cost // _WORTH_A_THREAD)
        self.parts: list[Any] = data.split(min(thread_count(), worthwhile, self.rows))

    @classmethod
    def of_parts(cls, parts: list[Rows], layout: Matrix) -> "Memory":
        source = cls(parts[0])
        source.parts, source.rows, source.layout, source.whole = parts, sum(map(len, parts)), layout, None
        return source

    def map(self, function: Callable[[Any], T]) -> list[T]:
        return parallel_map(function, self.parts)

    def sum(self, function: Callable[[Any], tuple[Any, ...]]) -> Sequence[Any]:
        return function(self.parts[0]) if len(self.parts) == 1 else super().sum(function)

    def derive(self, function: Callable[[Any], Any]) -> "Memory":
        derived = object.__new__(Memory)
        parts = self.map(function)
        derived.__dict__ = self.__dict__ | {"parts": parts, "whole": parts[0] if len(parts) == 1 else None}
        return derived

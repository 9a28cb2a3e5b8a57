"""What every home of rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from logitkit.matrix import Matrix
from logitkit.sources.rows import Rows

T = TypeVar("T")


class Source(ABC):
    """A problem's rows, in parts. Results are combined in the parts' order, so they repeat to the bit."""

    distant = False  # whether reaching the rows costs more than the arithmetic on them
    rows: int
    layout: Matrix  # any of the matrices, to tell the columns and what products cost
    whole: Rows | None = None  # all the rows as one, where that is at hand

    @abstractmethod
    def map(self, function: Callable[[Any], T]) -> list[T]:
        """`function` of each part."""

    @abstractmethod
    def derive(self, function: Callable[[Any], Any]) -> "Source":
        """A source whose parts are `function` of these, and stay where these are."""

    def sample(self, function: Callable[[Rows], Rows]) -> "Source":
        """`derive`, for a function that keeps few rows. They are held where passes over them are quick."""
        return self.derive(function)

    def sum(self, function: Callable[[Any], tuple[Any, ...]]) -> Sequence[Any]:
        """The totals of the numbers or fresh arrays that `function` gives for each part."""
        return add_up(self.map(function))


def add_up(results: Iterable[Sequence[Any]]) -> list[Any]:
    """Term by term, into the first result's arrays."""
    remaining = iter(results)
    totals = list(next(remaining))
    for terms in remaining:
        for k, term in enumerate(terms):
            if term is not None:
                totals[k] += term
    return totals

"""What every home of rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from logitkit.matrix import Matrix

T = TypeVar("T")


class Source(ABC):
    """A problem's rows, in parts. Results are combined in the parts' order, so they repeat to the bit."""

    rows: int
    layout: Matrix  # any of the matrices, to tell the columns and what products cost

    @abstractmethod
    def map(self, function: Callable[[Any], T]) -> list[T]:
        """`function` of each part."""

    @abstractmethod
    def derive(self, function: Callable[[Any], Any]) -> "Source":
        """A source whose parts are `function` of these, and stay where these are."""

    def sum(self, function: Callable[[Any], tuple[Any, ...]]) -> Sequence[Any]:
        """The totals of the numbers or fresh arrays that `function` gives for each part."""
        first, *others = self.map(function)
        totals = list(first)
        for terms in others:
            for k, term in enumerate(terms):
                if term is not None:
                    totals[k] += term
        return totals

"""Count the rows that got no prediction, over any number of blocks, for one warning."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.errors import ColumnWarning
from logitkit.formula.levels import listing

if TYPE_CHECKING:
    from logitkit.model.inputs import Fault

_MOST_CAUSES = 5
_MOST_LEVELS = 3


class _Cause(NamedTuple):
    """One variable's faults, with no rows, so that a worker can send it back."""

    columns: list[str]
    rows: int
    first: str
    unseen: tuple[Any, ...] | None  # a few of a factor's new levels; None for a number

    def words(self) -> str:
        cause = "is missing or infinite" if self.unseen is None else "is missing"
        if levels := self.unseen:
            shown = listing(levels[:_MOST_LEVELS]) + " and more" * (len(levels) > _MOST_LEVELS)
            cause = f"is missing or new to the model ({shown})"
        return f"{cause} in {self.rows:,}, first in {self.first}"


class Unscored:
    def __init__(self) -> None:
        self.rows = self.count = 0
        self._first = ""
        self._causes: dict[str, _Cause] = {}

    def add(self, unscored: np.ndarray, faults: "list[Fault]", place: Callable[[int], str]) -> int:
        """Take in a block, and give the number of its rows that have no prediction."""
        count = int(np.count_nonzero(unscored))
        if count and not self.count and not faults:
            self._first = place(int(unscored.argmax()))
        self.rows += len(unscored)
        self.count += count
        for fault in faults:
            first = "" if fault.label in self._causes else fault.place(int(fault.rows.argmax()))
            rows = int(np.count_nonzero(fault.rows))
            self._note(fault.label, _Cause(fault.columns, rows, first, fault.unseen))
        return count

    def merge(self, later: "Unscored") -> None:
        self.rows += later.rows
        self.count += later.count
        self._first = self._first or later._first
        for label, cause in later._causes.items():
            self._note(label, cause)

    def warning(self) -> ColumnWarning:
        causes = [f"{label} {cause.words()}" for label, cause in self._causes.items()]
        why = "; ".join(causes[:_MOST_CAUSES]) + "; ..." * (len(causes) > _MOST_CAUSES)
        why = why or f"the first with a missing or infinite value is {self._first}"
        columns = dict.fromkeys(name for cause in self._causes.values() for name in cause.columns)
        return ColumnWarning(f"{self.count:,} of {self.rows:,} rows got no prediction: {why}.", columns)

    def _note(self, label: str, cause: _Cause) -> None:
        known = self._causes.get(label, cause._replace(rows=0))
        levels = tuple(dict.fromkeys([*(known.unseen or ()), *(cause.unseen or ())]))
        unseen = None if cause.unseen is None else levels[: _MOST_LEVELS + 1]
        self._causes[label] = known._replace(rows=known.rows + cause.rows, unseen=unseen)

"""Count the rows that got no prediction, over any number of blocks, for one warning."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from logitkit.errors import ColumnWarning
from logitkit.formula.levels import listing
from logitkit.model.inputs import Fault

_MOST_CAUSES = 5
_MOST_LEVELS = 3


class Unscored:
    def __init__(self) -> None:
        self.rows = self.count = 0
        self._first = ""
        self._faults: dict[str, Fault] = {}  # each variable's first
        self._places: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._unseen: dict[str, list[Any]] = {}

    def add(self, unscored: np.ndarray, faults: list[Fault], place: Callable[[int], str]) -> int:
        """Take in a block, and give the number of its rows that have no prediction."""
        count = int(np.count_nonzero(unscored))
        if count and not self.count and not faults:
            self._first = place(int(unscored.argmax()))
        self.rows += len(unscored)
        self.count += count
        for fault in faults:
            if fault.label not in self._faults:
                self._faults[fault.label] = fault
                self._places[fault.label] = fault.place(int(fault.rows.argmax()))
            self._counts[fault.label] += int(np.count_nonzero(fault.rows))
            levels = dict.fromkeys([*self._unseen.get(fault.label, ()), *(fault.unseen or ())])
            self._unseen[fault.label] = list(levels)[: _MOST_LEVELS + 1]
        return count

    def warning(self) -> ColumnWarning:
        faults = list(self._faults.values())
        causes = "; ".join(map(self._cause, faults[:_MOST_CAUSES])) + "; ..." * (len(faults) > _MOST_CAUSES)
        causes = causes or f"the first with a missing or infinite value is {self._first}"
        columns = dict.fromkeys(name for fault in faults for name in fault.columns)
        return ColumnWarning(f"{self.count:,} of {self.rows:,} rows got no prediction: {causes}.", columns)

    def _cause(self, fault: Fault) -> str:
        cause = "is missing or infinite" if fault.unseen is None else "is missing"
        if levels := self._unseen[fault.label]:
            shown = listing(levels[:_MOST_LEVELS]) + " and more" * (len(levels) > _MOST_LEVELS)
            cause = f"is missing or new to the model ({shown})"
        return f"{fault.label} {cause} in {self._counts[fault.label]:,}, first in {self._places[fault.label]}"

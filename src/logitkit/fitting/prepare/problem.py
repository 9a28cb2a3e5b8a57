"""Rows ready to fit, and what they stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from logitkit.formula import Design, Frame
from logitkit.formula.levels import spell
from logitkit.formula.syntax import Node
from logitkit.sources import Rows
from logitkit.tables.table import place_in_memory


class Usage(NamedTuple):
    """What became of the rows given."""

    used: int
    incomplete: int
    weightless: int
    missing: dict[str, int]  # missing values by column

    @property
    def dropped(self) -> int:
        return self.incomplete + self.weightless


class Elsewhere(NamedTuple):
    """What is known of rows that are streamed or on Dask."""

    totals: np.ndarray  # each class's weight
    mixes: dict[str, Any]  # each factor's shares
    rows_of: Callable[[Any], Rows | None]  # those of one part that the fit uses, if any


@dataclass(frozen=True)
class Problem:
    """An array has no formula, design or frame."""

    rows: Rows
    names: list[str]
    outcome: str
    classes: tuple[Any, ...]
    usage: Usage
    intercept: bool = True
    formula: str | None = None
    design: Design | None = None
    frame: Frame | None = None
    response: Node | None = None  # how a table gives the outcome
    groups: np.ndarray | None = None  # a code for each row; rows that share one share a fold
    trials: np.ndarray | None = None  # then `rows.y` holds shares, and `rows.weights` is weights x trials
    kept: np.ndarray | None = None  # the data's row numbers that were used, or None for all
    errors: str | None = None  # "HC0" to "HC3", or "cluster" over `rows.groups`
    firth: bool = False
    ordered: bool = False  # proportional odds, with the classes from lowest to highest
    strata: np.ndarray | None = None  # a code for each row, in a conditional fit
    first_index: int | None = None  # of the features of a LIBSVM file
    elsewhere: Elsewhere | None = None

    @property
    def paired(self) -> bool:
        """Whether thresholds or strata take the intercept's place."""
        return self.ordered or self.strata is not None

    @property
    def thresholds(self) -> list[str]:
        return [f"{spell(a)}|{spell(b)}" for a, b in pairwise(self.classes)] if self.ordered else []

    @property
    def clusters(self) -> int:
        return 0 if self.rows.groups is None else int(self.rows.groups.max()) + 1

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight of each class."""
        y, weights = self.rows.y, self.rows.weights
        if self.elsewhere:
            return self.elsewhere.totals
        return np.array([1 - y, y]) @ weights if y.dtype.kind == "f" else np.bincount(y, weights)

    def place(self, row: int) -> str:
        """Where a row stood in the data."""
        return self.frame.place(row) if self.frame else place_in_memory(row)

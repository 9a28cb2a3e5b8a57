"""The rows and columns that a formula works on."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from logitkit.tables import Column, Factor, Table


class Frame(NamedTuple):
    """Converted columns by name. `place` tells where a row stood before any were dropped."""

    columns: dict[str, Column]
    rows: int
    place: Callable[[int], str]

    @classmethod
    def of(cls, table: Table, names: Iterable[str]) -> "Frame":
        names = list(names)
        return cls(dict(zip(names, table.columns(names), strict=True)), table.rows, table.place)

    def take(self, rows: np.ndarray) -> "Frame":
        columns = {name: take(column, rows) for name, column in self.columns.items()}
        return Frame(columns, len(rows), lambda row: self.place(int(rows[row])))


def take(column: Column, rows: np.ndarray) -> Column:
    return Factor(column.codes[rows], column.levels) if isinstance(column, Factor) else column[rows]


def missing(column: Column) -> np.ndarray | None:
    """Which rows have no value, or None if all have one."""
    # A minimum finds -1 and NaN without making a mask.
    if isinstance(column, Factor):
        return column.codes < 0 if column.codes.min(initial=0) < 0 else None
    return np.isnan(column) if column.dtype.kind == "f" and np.isnan(column.min(initial=0)) else None


def not_finite(values: np.ndarray) -> np.ndarray | None:
    """Which rows hold NaN or infinity, or None if none does. Rows run along the last axis."""
    if values.dtype.kind != "f" or np.count_nonzero(finite := np.isfinite(values)) == values.size:
        return None
    return ~np.logical_and.reduce(np.atleast_2d(finite))

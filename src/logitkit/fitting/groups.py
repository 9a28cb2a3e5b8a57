"""Read the labels that tie rows together, into folds or into clusters."""

from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.formula.levels import fold
from logitkit.tables import Table, as_factor
from logitkit.tables.table import place_in_memory


def group_labels(option: str, given: Any, table: Table | None, rows: int) -> np.ndarray:
    """A code for each row, or -1 where its label is missing or blank."""
    if isinstance(given, str):
        if table is None:
            raise OptionError(f"An array has no named columns. Give `{option}` as one label for each row.")
        given = table.column(given)
    if not hasattr(given, "__len__") or len(given) != rows or len(getattr(given, "shape", ())) > 1:
        raise DataError(f"`{option}` must be a column's name, or one label for each of the {rows:,} rows.")
    labels = as_factor(given)
    blank = [i for i, level in enumerate(labels.levels) if isinstance(level, str) and not fold(level)]
    return np.where(np.isin(labels.codes, blank), -1, labels.codes.astype(np.intp)) if blank else labels.codes


def kept_groups(
    option: str, given: Any, table: Table | None, rows: int, kept: np.ndarray | None = None
) -> np.ndarray | None:
    """The group of each row that is kept."""
    if given is None:
        return None
    codes = group_labels(option, given, table, rows)[slice(None) if kept is None else kept]
    if codes.min() < 0:
        row = int(codes.argmin() if kept is None else kept[codes.argmin()])
        place = table.place(row) if table else place_in_memory(row)
        raise DataError(f"`{option}` is missing in {place}. Give that row a group, or leave it out.")
    return codes


def dense_clusters(codes: np.ndarray, weights: np.ndarray | None, given: Any) -> np.ndarray:
    """Number from 0 the clusters that have weight, so that one whose rows were all dropped is not counted."""
    present = np.bincount(codes, weights) > 0
    if np.count_nonzero(present) < 2:
        name = f" (column {given!r})" if isinstance(given, str) else ""
        raise DataError(
            f"`cluster`{name} puts all the rows used in a single cluster. Clustered errors need at least "
            "two, and some dozens to be trusted. Choose a finer column, or leave `cluster` out."
        )
    return np.maximum(present.cumsum() - 1, 0)[codes]

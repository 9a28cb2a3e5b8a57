"""Read what the options give for each row, and choose the rows to fit, of a whole table or of one part."""

from typing import Any, NamedTuple

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError, OptionError
from logitkit.fitting.prepare.options import Choices
from logitkit.fitting.prepare.problem import Usage
from logitkit.formula import Frame
from logitkit.formula.frame import missing, take
from logitkit.formula.levels import fold
from logitkit.model.counts import row_numbers
from logitkit.tables import Column, Factor, Table, as_factor
from logitkit.tables.table import place_in_memory


class PerRow(NamedTuple):
    """The values of the options of these names. In a table, some may be missing."""

    weights: np.ndarray | None
    trials: np.ndarray | None
    offset: np.ndarray | None
    cluster: Column | None
    strata: Column | None

    @classmethod
    def of(cls, choices: Choices, table: Table | None, rows: int) -> "PerRow":
        def read(reader: Any, option: str) -> Any:
            given = getattr(choices, option)
            return None if given is None else reader(option, given, table, rows)

        return cls(*map(read, (_weights, row_numbers, row_numbers, row_labels, row_labels), cls._fields))

    @property
    def fit_weights(self) -> np.ndarray | None:
        """Each trial counts as a row."""
        if self.trials is None:
            return self.weights
        return self.trials if self.weights is None else self.weights * self.trials


class Complete(NamedTuple):
    """The rows that have every value, and some weight. There may be none."""

    frame: Frame
    y: Column | None
    per_row: PerRow
    kept: np.ndarray | None  # their numbers in the table, or None for all
    usage: Usage


def complete_rows(frame: Frame, name: str, y: Column | None, per_row: PerRow, choices: Choices) -> Complete:
    """`y` is the outcome `name`, unless that is an expression to be worked out on the rows that are kept."""
    y = None if y is None else _blanks_missing(y)
    columns = [(name, y), *frame.columns.items()]
    for option, values in zip(PerRow._fields, per_row, strict=True):
        columns.append((given if isinstance(given := getattr(choices, option), str) else option, values))
    gaps = {key: gap for key, x in columns if x is not None and (gap := missing(x)) is not None}
    weights = per_row.fit_weights
    if not gaps and (weights is None or weights.all()):
        return Complete(frame, y, per_row, None, Usage(frame.rows, 0, 0, {}))
    keep = np.ones(frame.rows, bool)
    for gap in gaps.values():
        keep &= ~gap
    complete = int(np.count_nonzero(keep))
    kept = np.flatnonzero(keep if weights is None else keep & (weights > 0))
    counts = {key: int(np.count_nonzero(gap)) for key, gap in gaps.items()}
    usage = Usage(len(kept), frame.rows - complete, complete - len(kept), counts)
    y, *others = (None if x is None else take(x, kept) for x in (y, *per_row))
    return Complete(frame.take(kept), y, PerRow._make(others), kept, usage)


def refuse_empty(usage: Usage) -> None:
    if usage.used:
        return
    if usage.weightless:
        raise DataError("No complete row has a weight, or trials, above zero.")
    if not usage.missing:
        raise DataError("The data has no rows.")
    worst = max(usage.missing, key=usage.missing.__getitem__)
    raise DataError(
        f"No rows are left once those with a missing value are dropped: column {worst!r} is missing "
        f"in {usage.missing[worst]:,} of {usage.incomplete:,}. Fill it in or leave it out."
    )


def row_labels(option: str, given: Any, table: Table | None, rows: int) -> Column:
    """The labels that tie rows into clusters, strata or folds."""
    if isinstance(given, str):
        if table is None:
            raise OptionError(f"An array has no named columns. Give `{option}` as one label for each row.")
        return _blanks_missing(table.column(given))
    if not hasattr(given, "__len__") or len(given) != rows or len(getattr(given, "shape", ())) > 1:
        names = isinstance(given, list | tuple) and table and any(str(x) in table.names for x in given[:1])
        raise DataError(
            f"`{option}` must be a column's name, or one label for each of the {rows:,} rows."
            + (f" Only one grouping is supported, as in {option}={given[0]!r}." if names else "")
        )
    return _blanks_missing(as_factor(given))


def group_codes(option: str, labels: Column | None, frame: Frame | None = None) -> np.ndarray | None:
    """A code for each row. None may lack a label."""
    if labels is None:
        return None
    if (gap := missing(labels)) is not None:
        place = (frame.place if frame else place_in_memory)(int(gap.argmax()))
        raise DataError(f"`{option}` is missing in {place}. Give that row a group, or leave it out.")
    return as_factor(labels).codes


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


def _weights(option: str, given: Any, table: Table | None, rows: int) -> np.ndarray:
    if not isinstance(given, str):
        return checked_weights(given, rows)
    values = row_numbers(option, given, table, rows)  # which may all be zero in one part of a table
    if table and (negative := values < 0).any():
        row = int(negative.argmax())
        raise DataError(
            f"The weights in column {given!r} cannot be negative, "
            f"but {table.place(row)} holds {values[row]:g}."
        )
    return values


def _blanks_missing(labels: Column) -> Column:
    if not isinstance(labels, Factor):
        return labels
    blank = [i for i, level in enumerate(labels.levels) if isinstance(level, str) and not fold(level)]
    return (
        Factor(np.where(np.isin(labels.codes, blank), -1, labels.codes), labels.levels) if blank else labels
    )

"""Read the numbers that come with each row: offsets, and successes out of trials."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.formula import Frame
from logitkit.formula.evaluate import numbers
from logitkit.formula.levels import listing
from logitkit.formula.syntax import column
from logitkit.tables import Factor, Table
from logitkit.tables.table import place_in_memory


def row_numbers(option: str, given: Any, table: Table | None, rows: int) -> np.ndarray:
    """A named column, one number for each row, or one for all. Only a table's rows may have NaN."""
    if isinstance(given, str):
        if table is None:
            raise OptionError(f"An array has no named columns. Give `{option}` as one number for each row.")
        frame = Frame.of(table, [given])
        values = np.array(numbers(frame.columns[given], column(given), frame), np.float64)
    else:
        try:
            values = np.array(np.broadcast_to(np.asarray(given, np.float64), rows))
        except (TypeError, ValueError):
            raise DataError(
                f"`{option}` must be a column's name, or one number for each of the {rows:,} rows."
            ) from None
    if (bad := np.isinf(values) if table else ~np.isfinite(values)).any():
        row, name = int(bad.argmax()), f" (column {given!r})" if isinstance(given, str) else ""
        place = table.place(row) if table else place_in_memory(row)
        raise DataError(f"`{option}`{name} is {values[row]} in {place}. Give a finite number there.")
    return values


def needed(option: str, given: Any, fitted: str | bool, table: Table | None, rows: int) -> np.ndarray:
    """For new rows, what the model was `fitted` with: the numbers `given`, or else its own column."""
    if not fitted:
        raise OptionError(f"The model was fitted with no `{option}`, so it takes none.")
    if given is None and not (table and fitted in table.names):
        where = f"the column {fitted!r}, or " if isinstance(fitted, str) else ""
        raise DataError(f"The model was fitted with `{option}`. New rows need {where}`{option}=` numbers.")
    return row_numbers(option, fitted if given is None else given, table, rows)


def successes(labels: Factor, outcome: str) -> np.ndarray:
    """An outcome's values as counts, with NaN where one is missing."""
    if not all(isinstance(level, Real) for level in labels.levels):
        raise DataError(
            f"With `trials`, the outcome {outcome!r} must count successes, not hold {listing(labels.levels)}."
        )
    return np.array([*labels.levels, np.nan], np.float64)[labels.codes]


def shares(
    events: np.ndarray, trials: np.ndarray, outcome: str, given: Any, place: Callable[[int], str]
) -> np.ndarray:
    """The share of each row's trials that succeeded: 0 with no trials, and NaN if a count is missing."""
    total = f"`trials` (column {given!r})" if isinstance(given, str) else "`trials`"
    for name, counts in ((total, trials), (f"With `trials`, the outcome {outcome!r}", events)):
        if (bad := (counts < 0) | np.isinf(counts) | (np.abs(counts - counts.round()) > 1e-7)).any():
            row = int(bad.argmax())
            raise DataError(
                f"{name} must hold whole numbers, zero or more, but {place(row)} has {counts[row]:g}. "
                "Give counts, not shares."
            )
    events, trials = events.round(), trials.round()
    if (bad := events > trials).any():
        row = int(bad.argmax())
        raise DataError(
            f"The outcome {outcome!r} has {events[row]:g} successes in {place(row)}, but {total} is only "
            f"{trials[row]:g}. Trials are the successes and the failures together."
        )
    return events / np.maximum(trials, 1)

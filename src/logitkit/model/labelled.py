"""Read the true classes and the weights of rows that a model is to be judged on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError
from logitkit.formula import Frame
from logitkit.formula.evaluate import numbers
from logitkit.formula.levels import Levels, first_row, fold, listing
from logitkit.formula.syntax import column
from logitkit.tables import Factor, Table, as_factor, as_table, is_table


def class_codes(
    labels: Factor, classes: tuple[Any, ...], name: str, place: Callable[[int], str]
) -> np.ndarray:
    """Each row's place among `classes`, whatever the case or padding, or -1 if it has no label."""
    labels = labels.used()
    folded = {fold(label): k for k, label in enumerate(classes)}
    exact = map(Levels(classes).find, labels.levels)
    codes = [
        k if k >= 0 else folded.get(fold(level), -1) for k, level in zip(exact, labels.levels, strict=True)
    ]
    if unknown := [i for i, k in enumerate(codes) if k < 0 and fold(labels.levels[i])]:
        row, label = first_row(labels, unknown)
        raise DataError(
            f"The outcome {name!r} is {listing([label])} in {place(row)}, but the model knows only "
            f"{listing(classes)}. Correct the label or leave the row out."
        )
    return labels.recoded(classes, codes).codes


def given_labels(y: Any, rows: int) -> tuple[str, Factor]:
    """The name and values of an outcome given apart from X: a list, array, series or one-column table."""
    name = getattr(y, "name", None)
    if is_table(y):
        table = as_table(y)
        if len(table.names) != 1:
            raise DataError(f"y must be a single column of labels, but it has {listing(table.names)}.")
        name, y = table.names[0], table.column(table.names[0])
    elif isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = np.asarray(y)[:, 0]
    labels = as_factor(y)
    if len(labels) != rows:
        raise DataError(f"X has {rows:,} rows but y has {len(labels):,}. Give one label for each row.")
    return name if name and isinstance(name, str) else "y", labels


def table_weights(table: Table, weights: Any) -> np.ndarray | None:
    """Checked weights, with NaN where a column of them has none."""
    if not isinstance(weights, str):
        return None if weights is None else checked_weights(weights, table.rows)
    frame = Frame.of(table, [weights])
    values = numbers(frame.columns[weights], column(weights), frame)
    if (bad := (values < 0) | np.isinf(values)).any():
        row = int(bad.argmax())
        raise DataError(
            f"The weights in column {weights!r} cannot be negative or infinite, "
            f"but {table.place(row)} holds {values[row]:g}."
        )
    # Not `checked_weights`: the table may be one part of many, and have only zeros.
    return np.asarray(values, np.float64)

"""Turn new rows into a model's matrix, and say which of them cannot be scored."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import DataError
from logitkit.formula import Design, Frame
from logitkit.formula.evaluate import evaluate, numbers
from logitkit.formula.frame import missing, not_finite, take
from logitkit.formula.levels import Levels, listing
from logitkit.formula.syntax import column
from logitkit.matrix import Matrix, from_array, from_columns
from logitkit.tables import Column, Factor, SparseTable, as_factor, as_table, is_table


class Fault(NamedTuple):
    """The rows that one variable keeps from being scored."""

    label: str
    columns: list[str]
    rows: np.ndarray
    place: Callable[[int], str]  # slow for a file, so asked only of a variable's first fault
    unseen: tuple[Any, ...] | None  # a factor's new levels; None for a number


class Encoded(NamedTuple):
    matrix: Matrix
    faults: list[Fault]
    averaged: list[str]  # the factors that were given one more level, for those that they never saw


def encode_rows(
    design: Design | None,
    width: int,
    data: Any,
    by_position: bool,
    levels: Mapping[str, Levels] | None = None,
    average: bool = False,
    first_index: int | None = None,
) -> Encoded:
    """Tables are matched by name. Position serves only where the model or the data has no names."""
    if design is None:
        matrix = _numeric_table(data, width, first_index) if is_table(data) else from_array(data)
        _require_width(matrix.shape[1], width)
        return Encoded(matrix, [], [])
    names = design.columns()
    if not is_table(data):
        if not by_position or any(variable.levels for variable in design.variables.values()):
            raise DataError(f"The model needs a table or a dict with the columns {listing(names)}.")
        return encode_rows(None, width, data, by_position)
    frame = Frame.of(as_table(data, columns=names or None), names)
    values: dict[str, Column] = {}
    faults, averaged = [], []
    for label, variable in design.variables.items():
        found, unseen = evaluate(variable.node, frame), None
        if variable.levels is None:
            values[label] = numeric = numbers(found, variable.node, frame)
            rows = not_finite(numeric)
        else:
            given = found if isinstance(found, Factor) else as_factor(found)
            known = levels[label] if levels else None
            values[label] = factor = _recoded(given, variable.levels, known, average)
            averaged += [label] * (len(factor.levels) > len(variable.levels))
            if (rows := missing(factor)) is not None:
                unseen = as_factor(take(given, rows)).levels
        if rows is not None:
            faults.append(Fault(label, list(variable.node.columns()), rows, frame.place, unseen))
    return Encoded(design.encode(values, frame.rows), faults, averaged)


def as_one_row(row: Any) -> Any:
    """A mapping of single values as a table, or a sequence of them as an array."""
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if hasattr(row, "items") and (isinstance(row, Mapping) or not is_table(row)):
        return {name: [value] for name, value in row.items()}
    if isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1):
        return [row]
    raise DataError(
        f"`predict_one` takes one row as a dict, such as {{'age': 30}}, not a {type(row).__name__}. "
        "For a table, use `predict`."
    )


def _recoded(given: Factor, known: tuple[Any, ...], levels: Levels | None, average: bool) -> Factor:
    if given.levels == known:
        return given
    codes = list(map((levels or Levels(known)).find, given.levels))
    if average and -1 in codes:
        return given.recoded((*known, None), [len(known) if code < 0 else code for code in codes])
    return given.recoded(known, codes)


def _numeric_table(data: Any, width: int, first_index: int | None) -> Matrix:
    table = as_table(data)
    if isinstance(table, SparseTable):
        return from_array(table.features(width, first_index))
    own_names = [f"x{i}" for i in range(width)]
    frame = Frame.of(table, own_names if set(own_names) <= set(table.names) else table.names)
    return from_columns([numbers(x, column(name), frame) for name, x in frame.columns.items()], frame.rows)


def _require_width(found: int, width: int) -> None:
    if found != width:
        raise DataError(f"The data has {found:,} columns, but the model was fitted on {width:,}.")

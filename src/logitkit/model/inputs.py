"""Turn new rows into a model's matrix, and say which of them cannot be scored."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import DataError
from logitkit.formula import Design, Frame
from logitkit.formula.evaluate import evaluate, numbers
from logitkit.formula.frame import missing, not_finite, take
from logitkit.formula.levels import listing
from logitkit.formula.syntax import column
from logitkit.matrix import Matrix, from_array, from_columns
from logitkit.tables import Column, Factor, as_factor, as_table, is_table


class Fault(NamedTuple):
    """The rows that one variable keeps from being scored."""

    rows: np.ndarray
    columns: list[str]
    cause: str


def encode_rows(
    design: Design | None, width: int, data: Any, by_position: bool
) -> tuple[Matrix, list[Fault]]:
    """Tables are matched by name. Position serves only where the model or the data has no names."""
    if design is None:
        matrix = _numeric_table(data, width) if is_table(data) else from_array(data)
        _require_width(matrix.shape[1], width)
        return matrix, []
    names = design.columns()
    if not is_table(data):
        if not by_position or any(variable.levels for variable in design.variables.values()):
            raise DataError(f"The model needs a table or a dict with the columns {listing(names)}.")
        return encode_rows(None, width, data, by_position)
    frame = Frame.of(as_table(data, columns=names or None), names)
    values = design.values(frame)
    return design.encode(values, frame.rows), list(_faults(design, values, frame))


def _numeric_table(data: Any, width: int) -> Matrix:
    table = as_table(data)
    own_names = [f"x{i}" for i in range(width)]
    frame = Frame.of(table, own_names if set(own_names) <= set(table.names) else table.names)
    return from_columns([numbers(x, column(name), frame) for name, x in frame.columns.items()], frame.rows)


def _require_width(found: int, width: int) -> None:
    if found != width:
        raise DataError(f"The data has {found:,} columns, but the model was fitted on {width:,}.")


def _faults(design: Design, values: dict[str, Column], frame: Frame) -> Iterator[Fault]:
    for label, value in values.items():
        rows = missing(value) if isinstance(value, Factor) else not_finite(value)
        if rows is None:
            continue
        node = design.variables[label].node
        cause = "is missing or infinite"
        if isinstance(value, Factor):
            unseen = as_factor(take(evaluate(node, frame), rows)).levels
            cause = f"is missing or new to the model ({listing(unseen, 3)})" if unseen else "is missing"
        where = f"in {np.count_nonzero(rows):,}, first in {frame.place(int(rows.argmax()))}"
        yield Fault(rows, list(node.columns()), f"{label} {cause} {where}")

"""Check a source's rows and ready them for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np

from logitkit.errors import DataError
from logitkit.sources import Rows, Source

_GLANCE = 31  # rows that suffice to place a column's centre
_STRETCHES = (np.arange(_GLANCE) + np.arange(_GLANCE) * 0.6180339887498949 % 1) / _GLANCE

Glance = tuple[np.ndarray | slice, np.ndarray]  # the columns stored in full, and a few sorted values of each


def checked_weights(weights: Any, rows: int) -> np.ndarray:
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"Weights must be numbers: {error}.") from None
    values = np.full(rows, values) if values.ndim == 0 else np.ascontiguousarray(values)
    if values.shape != (rows,):
        raise DataError(
            f"There are {rows} rows, but the weights have shape {values.shape}. Give one for each row."
        )
    if rows and not (values.min() >= 0 and 0 < values.max() < np.inf):
        row = int(np.argmin((values >= 0) & (values < np.inf)))
        if values[row] == 0:
            raise DataError("All the weights are zero. At least some rows need a weight above zero.")
        fault = "negative" if values[row] < 0 else "NaN" if np.isnan(values[row]) else "infinite"
        raise DataError(
            f"The weight of row {row} is {fault} ({values[row]}). Weights must be finite and not negative."
        )
    return values


class NonFinite(ArithmeticError):
    """A first sum over the rows is not finite, which is how NaN is found without a pass of its own."""


@dataclass
class Data:
    """A source whose columns are centred, as a view, so that a huge offset costs no digits."""

    source: Source
    center: np.ndarray
    glance: Glance
    totals: np.ndarray  # each class's weight
    counted: int  # rows that carry weight

    @property
    def weighted(self) -> bool:
        return bool(self.totals.sum() != self.counted)

    @property
    def unit(self) -> float:
        """The weight of an average row."""
        return float(self.totals.sum()) / self.counted

    @property
    def scale(self) -> np.ndarray:
        """Each column's usual distance from its centre, which no outlier sways. The intercept comes first."""
        columns, values = self.glance
        distances = np.sort(np.abs(values - self.center[columns]), axis=0)
        usual = distances[len(values) * 2 // 3]
        usual = np.where(usual > 0, usual, distances[-1])
        scale = np.ones(len(self.center) + 1)
        scale[1:][columns] = np.where((usual > 0) & (usual < np.inf), usual, 1.0)
        return scale

    def uncentered(self, coef: np.ndarray) -> np.ndarray:
        """Coefficients for the columns as the user gave them."""
        moved = coef.copy()
        moved[0] -= self.center @ coef[1:]
        return moved

    def centered(self, coef: np.ndarray) -> np.ndarray:
        moved = coef.copy()
        moved[0] += self.center @ coef[1:]
        return moved

    def refuse_non_finite(self, names: Sequence[str]) -> NoReturn:
        """Say why a sum over the rows is not finite."""
        first = 0
        for rows, fault in self.source.map(_first_fault):
            if fault is not None:
                row, column, value = fault
                kind = "NaN" if np.isnan(value) else "infinity"
                raise DataError(
                    f"Column {names[column]!r} holds {kind} at row {first + row} (counting from 0). "
                    "Drop that row, or fill in a finite value."
                ) from None
            first += rows
        raise DataError(
            "Some values are too large to square (beyond about 1e150). Rescale their columns."
        ) from None


def prepare(source: Source, classes: int, centered: bool) -> Data:
    if not source.rows:
        raise DataError("There are no rows to fit.")
    (totals, counted, (columns, values)), *others = source.map(partial(_survey, classes))
    for more_totals, more_counted, (_, more_values) in others:
        totals, counted = totals + more_totals, counted + more_counted
        values = np.vstack([values, more_values])
    if np.count_nonzero(totals) < 2:
        raise DataError("Only one class has rows that carry weight. A fit needs at least 2 classes.")
    if others:
        values.sort(axis=0)
    center = np.zeros(source.layout.shape[1])
    if centered:
        center[columns] = values[len(values) // 2]
        if not np.isfinite(center.sum()):
            center[:] = 0  # so that the search for the bad value finds the right row
    ready = source.derive(partial(_ready, center, classes))
    if source.whole is not None and ready.whole is None:
        ready.whole = source.whole.changed(X=source.whole.X.centered(center))
    return Data(ready, center, (columns, values), totals, counted)


def _survey(classes: int, part: Rows) -> tuple[np.ndarray, int, Glance]:
    weights, counted = part.weights, len(part)
    if part.y.dtype.kind == "f":  # the share of each row's trials that succeeded
        total = counted if weights is None else weights.sum()
        events = part.y.sum() if weights is None else part.y @ weights
        totals = np.array([max(total - events, 0.0), events])
    elif classes == 2 and weights is None:
        events = np.count_nonzero(part.y)
        totals = np.array([counted - events, events], np.float64)
    else:
        totals = np.bincount(part.y, weights, classes).astype(np.float64)
    weighed = None if weights is None or weights.all() else np.flatnonzero(weights)
    counted = counted if weighed is None else len(weighed)
    stretches = _STRETCHES if part.X.shape[1] < 2000 else _STRETCHES[5::10]  # where even a glance is slow
    rows = (stretches * counted).astype(np.intp) if counted > len(stretches) else np.arange(counted)
    columns, values = part.X.numbers(rows if weighed is None else weighed[rows])
    values.sort(axis=0)  # each column's quantiles, and no longer anyone's row
    return totals, counted, (columns, values)


def coded(y: np.ndarray, classes: int) -> np.ndarray:
    """Class codes in the one type that kernels are compiled for."""
    return y if y.dtype.kind == "f" else y.astype(np.uint8 if classes <= 256 else np.uint32, copy=False)


def _ready(center: np.ndarray, classes: int, part: Rows) -> Rows:
    return part.changed(X=part.X.centered(center), y=coded(part.y, classes))


def _first_fault(part: Rows) -> tuple[int, tuple[int, int, float] | None]:
    first = 0
    for block in part.blocks:
        if (fault := block.X.non_finite()) is not None:
            return len(part), (first + fault[0], *fault[1:])
        first += len(block)
    return len(part), None

"""An estimator's X as a matrix. A frame's categories stay codes, with one coefficient for each level."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.errors import DataError, LogitkitWarning
from logitkit.matrix import Coded, Matrix, from_array, from_columns
from logitkit.tables import Column, Factor, as_table, is_table


@dataclass
class Features(Sequence[str]):
    """What `fit` saw of X's columns. As a sequence, it names each coefficient."""

    width: int
    columns: list[str] | None  # None for an array
    levels: dict[int, tuple[Any, ...]]  # by the position of a categorical column

    @classmethod
    def learn(cls, X: Any) -> tuple["Features", Matrix]:
        names, columns = _read(X)
        if isinstance(columns, Matrix):
            return cls(columns.shape[1], names, {}), columns
        levels = {j: column.levels for j, column in enumerate(columns) if isinstance(column, Factor)}
        features = cls(len(columns), names, levels)
        return features, features._join(columns, 0)

    def encode(self, X: Any, owner: str) -> Matrix:
        """New rows. Each category gains a last column, for the levels that `fit` did not see."""
        names, columns = _read(X)
        count = columns.shape[1] if isinstance(columns, Matrix) else len(columns)
        if count != self.width:
            raise DataError(
                f"X has {count} features, but {owner} is expecting {self.width} features as input."
            )
        if isinstance(columns, Matrix) and not self.levels:
            return columns
        for j in range(count):
            was, now = j in self.levels, not isinstance(columns, Matrix) and isinstance(columns[j], Factor)
            if was != now:
                kinds = ("numbers", "categories")
                name = (names or self.columns or range(count))[j]
                raise DataError(f"Column {name!r} held {kinds[was]} in the fit, but holds {kinds[now]} now.")
        assert not isinstance(columns, Matrix)
        return self._join(
            [self._recode(j, c) if isinstance(c, Factor) else c for j, c in enumerate(columns)], 1
        )

    def spans(self) -> list[slice]:
        """Where each category's coefficients lie, not counting the intercept."""
        spans, extra = [], 0
        for j, levels in self.levels.items():
            spans.append(slice(j + extra, j + extra + len(levels)))
            extra += len(levels) - 1
        return spans

    def __len__(self) -> int:
        return self.width + sum(len(levels) - 1 for levels in self.levels.values())

    def __getitem__(self, place: Any) -> Any:
        if not 0 <= place < len(self):
            raise IndexError(place)
        j = place
        for (column, levels), span in zip(self.levels.items(), self.spans(), strict=True):
            if span.start <= place < span.stop:
                return f"{self._name(column)}[{levels[place - span.start]}]"
            j -= (len(levels) - 1) * (place >= span.stop)
        return self._name(j)

    def _name(self, j: int) -> str:
        return f"x{j}" if self.columns is None else self.columns[j]

    def _join(self, columns: list[Column], spare: int) -> Matrix:
        parts: list[np.ndarray | Coded] = []
        for j, column in enumerate(columns):
            if isinstance(column, Factor) and len(column) and column.codes.min() < 0:
                raise DataError(
                    f"Column {self._name(j)!r} is missing (NaN) at row {column.codes.argmin()} "
                    "(counting from 0). Drop that row, or give missing values a level of their own."
                )
            parts.append(
                Coded(column.codes, len(self.levels[j]) + spare) if isinstance(column, Factor) else column
            )
        return from_columns(parts, len(columns[0]))

    def _recode(self, j: int, column: Factor) -> Factor:
        known = self.levels[j]
        if column.levels == known:
            return column
        code_of = {level: code for code, level in enumerate(known)}
        new_codes = np.array([*(code_of.get(level, len(known)) for level in column.levels), -1], np.int32)
        codes = new_codes[column.codes]
        if (unseen := codes == len(known)).any():
            warnings.warn(
                f"Column {self._name(j)!r} has levels that the fit did not see, such as "
                f"{column.levels[column.codes[unseen.argmax()]]!r}. Their {unseen.sum():,} rows are "
                "scored as a typical level.",
                LogitkitWarning,
                stacklevel=2,
            )
        return Factor(codes, known)


def _read(X: Any) -> tuple[list[str] | None, Matrix | list[Column]]:
    if isinstance(X, str) or not is_table(X):
        return None, from_array(X)
    table = as_table(X)
    if not table.names:
        return [], from_array(np.empty((table.rows, 0)))
    named = not hasattr(X, "iloc") or isinstance(X.columns[0], str)
    names = table.names if named else None
    if hasattr(X, "iloc"):
        if hasattr(X, "sparse"):
            return names, from_array(X.sparse.to_coo()) if all(
                t.fill_value == 0 for t in X.dtypes
            ) else from_array(X)
        if len(table.names) > 16 and _is_one_array(X):
            return names, from_array(X.to_numpy())
    return names, table.columns(table.names)


def _is_one_array(frame: Any) -> bool:
    """Whether a pandas frame wraps a single array of numbers, which may well be row-major."""
    top = frame.iloc[:2]
    values = top.to_numpy()
    return values.dtype.kind in "biuf" and np.may_share_memory(values, top.iloc[:, 0].to_numpy())

"""An estimator's X as a matrix. A frame's categories stay codes, with one coefficient for each level."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logitkit.errors import DataError, LogitkitWarning
from logitkit.matrix import Coded, Matrix, from_array, from_columns
from logitkit.tables import Column, Factor, as_table, is_table
from logitkit.tables.columns import is_instance

_FEW_ROWS = 1000  # copying this many values of a column takes less time than asking the frame for it


@dataclass
class Features(Sequence[str]):
    """What `fit` saw of X's columns. As a sequence, it names each coefficient."""

    width: int
    columns: list[str] | None  # None for an array
    levels: dict[int, dict[Any, int]]  # each level's code, by the position of a categorical column

    @classmethod
    def learn(cls, X: Any) -> tuple["Features", Matrix]:
        names, columns = _read(X)
        if isinstance(columns, Matrix):
            return cls(columns.shape[1], names, {}), columns
        levels = {
            j: {level: code for code, level in enumerate(column.levels)}
            for j, column in enumerate(columns)
            if isinstance(column, Factor)
        }
        features = cls(len(columns), names, levels)
        return features, features._join(columns, spare=0)

    def encode(self, X: Any, owner: str) -> Matrix:
        """New rows. Each category gains a last column, for the levels that `fit` did not see."""
        names, columns = _read(X)
        if isinstance(columns, Matrix):
            count, factors = columns.shape[1], {}
        else:
            count, factors = len(columns), {j: c for j, c in enumerate(columns) if isinstance(c, Factor)}
        if count != self.width:
            raise DataError(
                f"X has {count} features, but {owner} is expecting {self.width} features as input."
            )
        if changed := factors.keys() ^ self.levels.keys():
            j = min(changed)
            was, now = ("numbers", "categories") if j in factors else ("categories", "numbers")
            name = (names or self.columns or range(count))[j]
            raise DataError(f"Column {name!r} held {was} in the fit, but holds {now} now.")
        if isinstance(columns, Matrix):
            return columns
        for j, factor in factors.items():
            columns[j] = self._recode(j, factor)
        return self._join(columns, spare=1)

    def spans(self) -> list[slice]:
        """Where each category's coefficients lie, not counting the intercept."""
        spans, extra = [], 0
        for j, levels in self.levels.items():
            spans.append(slice(j + extra, j + extra + len(levels)))
            extra += len(levels) - 1
        return spans

    def __len__(self) -> int:
        return self.width + sum(len(levels) - 1 for levels in self.levels.values())

    def __iter__(self) -> Iterator[str]:
        for j, name in enumerate(map(self._name, range(self.width))):
            yield from [f"{name}[{level}]" for level in self.levels[j]] if j in self.levels else [name]

    def __getitem__(self, place: Any) -> Any:
        return self._names[place]

    @cached_property
    def _names(self) -> list[str]:
        """Made only if a message needs one, since there may be millions."""
        return list(self)

    def _name(self, j: int) -> str:
        return f"x{j}" if self.columns is None else self.columns[j]

    def _join(self, columns: list[Column], spare: int) -> Matrix:
        parts: list[Any] = list(columns)
        for j, levels in self.levels.items():
            codes = parts[j].codes
            if codes.min(initial=0) < 0:
                raise DataError(
                    f"Column {self._name(j)!r} is missing (NaN) at row {codes.argmin()} "
                    "(counting from 0). Drop that row, or give missing values a level of their own."
                )
            parts[j] = Coded(codes, len(levels) + spare)
        return from_columns(parts, len(columns[0]))

    def _recode(self, j: int, column: Factor) -> Factor:
        """The column with the fit's codes. Its `levels` are not read again."""
        known = self.levels[j]
        if len(column.levels) == len(known) and column.levels == tuple(known):
            return column
        new_codes = [known.get(level, len(known)) for level in column.levels]
        codes = np.array([*new_codes, -1], np.int32)[column.codes]
        if (unseen := codes == len(known)).any():
            warnings.warn(
                f"Column {self._name(j)!r} has levels that the fit did not see, such as "
                f"{column.levels[column.codes[unseen.argmax()]]!r}. Their {unseen.sum():,} rows are "
                "scored as a typical level.",
                LogitkitWarning,
                stacklevel=2,
            )
        return Factor(codes, ())


def _read(X: Any) -> tuple[list[str] | None, Matrix | list[Column]]:
    """X's names, if it has any, and its numbers as one matrix where that is quickest, or else its columns."""
    if isinstance(X, str) or not is_table(X):
        _refuse_documents(X)
        return None, from_array(X)
    if is_instance(X, "polars", "DataFrame") and X.height <= _FEW_ROWS:
        kinds: set[Any] = set(map(type, X.dtypes))  # classes hash much faster than their instances
        if kinds and all(kind.is_float() or kind.is_integer() for kind in kinds):
            return X.columns, from_array(X.to_numpy())
    table = as_table(X)
    if not table.names:
        return [], from_array(np.empty((table.rows, 0)))
    names, values = table.names, _pandas_numbers(X) if hasattr(X, "iloc") else None
    named = not hasattr(X, "iloc") or isinstance(X.columns[0], str)
    return names if named else None, table.columns(names) if values is None else from_array(values)


def _pandas_numbers(frame: Any) -> Any:
    """A frame of plain numbers as one array, unless that would be a large copy."""
    import pandas as pd

    kinds = frame.dtypes.tolist()  # not a set: hashing a categorical type reads all its levels
    if all(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return frame.sparse.to_coo() if all(kind.fill_value == 0 for kind in kinds) else frame
    if not all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
        return None
    if len(frame) <= _FEW_ROWS:
        return frame.to_numpy(np.float64)
    # A wide frame that wraps a single array may well be row-major, so that each column would be a copy.
    top = frame.iloc[:2]
    if frame.shape[1] > 16 and np.may_share_memory(top.to_numpy(), top.iloc[:, 0].to_numpy()):
        return frame.to_numpy()
    return None


def _refuse_documents(X: Any) -> None:
    """Before NumPy pads each of them to the length of the longest."""
    flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if flat and isinstance(next(iter(X), None), str):
        raise DataError(
            "X is a list of texts. Turn documents into numbers first, as "
            "make_pipeline(TfidfVectorizer(), LogisticRegression()) does. Pass categories in a data frame."
        )

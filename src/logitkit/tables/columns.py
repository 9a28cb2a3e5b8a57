"""One array, list or series as a column."""

import numbers
import sys
from typing import Any

import numpy as np

from logitkit.errors import DataError
from logitkit.tables.factor import Column, Factor, factor_of_numbers, sorted_factor
from logitkit.tables.table import place_in_memory, unusable


def as_factor(values: Any) -> Factor:
    """Any one-dimensional values as a factor of the levels that occur. NaN and None are missing."""
    column = as_column(values, "The column")
    return column.used() if isinstance(column, Factor) else factor_of_numbers(column)


def as_column(values: Any, subject: str) -> Column:
    """Numbers as a contiguous array, and text or categories as a factor. Errors open with `subject`."""
    if isinstance(values, np.ndarray):
        return _from_numpy(values, subject)
    if isinstance(values, Factor):
        return values
    if is_instance(values, "pandas", "Series", "Index"):
        values = values.array
    if hasattr(values, "dtype") and is_instance(values.dtype, "pandas.api.extensions", "ExtensionDtype"):
        return _from_pandas(values, subject)
    if is_instance(values, "pandas.arrays", "NumpyExtensionArray"):
        return _from_numpy(np.asarray(values), subject)
    if is_instance(values, "polars", "Series"):
        from logitkit.tables.polars_frames import polars_column

        return polars_column(values, subject)
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        from logitkit.tables.arrow_frames import arrow_column

        return arrow_column(values, subject)
    # Left to itself, NumPy would turn the NaN or the 1 in a list of text into text too.
    plain = not isinstance(values, list | tuple) or set(map(type, values)) <= {bool, int, float}
    return _from_numpy(np.asarray(values, dtype=None if plain else object), subject)


def is_instance(value: Any, module: str, *classes: str) -> bool:
    """`isinstance` without the import: a library that is not loaded has made no objects."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple([getattr(library, name, ()) for name in classes]))


def is_dask(value: Any) -> bool:
    """Whether this is one of Dask's arrays or frames."""
    return type(value).__module__.startswith("dask") and hasattr(value, "npartitions")


def _from_numpy(values: np.ndarray, subject: str) -> Column:
    if values.ndim != 1:
        raise DataError(f"{subject} must hold one value for each row, but its shape is {values.shape}.")
    kind = values.dtype.kind
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        return _from_objects(np.array(values.tolist(), object), subject)
    if kind == "f" and values.itemsize not in (4, 8):
        return np.array(values, np.float64)
    if kind in "biuf":
        return np.ascontiguousarray(values, None if values.dtype.isnative else values.dtype.newbyteorder())
    if kind in "OUST":
        return _from_objects(np.asarray(values), subject)
    raise unusable(subject, values.dtype)


def _from_pandas(values: Any, subject: str) -> Column:
    import pandas as pd

    if isinstance(values, pd.Categorical):
        levels = np.asarray(values.categories.array)
        plain = levels.dtype.kind in "biuf" or pd.api.types.infer_dtype(levels) == "string"
        # Intervals from `pd.cut`, periods and the like are named as they print.
        return Factor(
            np.ascontiguousarray(values.codes),
            tuple(levels.tolist() if plain else map(plain_level, values.categories)),
        )
    if isinstance(values, pd.arrays.ArrowExtensionArray):  # such as pandas' own text
        return as_column(values.__arrow_array__(), subject)
    if values.dtype.kind in "biuf" and values.isna().any():
        return values.to_numpy(np.float64, na_value=np.nan)
    return _from_numpy(np.asarray(values), subject)


def plain_level(level: Any) -> Any:
    """A category's level as a plain number or text."""
    level = level.item() if isinstance(level, np.generic) else level
    return level if isinstance(level, str | int | float) else str(level)


def _from_objects(values: np.ndarray, subject: str) -> Column:
    """Judge Python objects by their distinct values, which must be all text or all numbers."""
    try:
        codes, distinct = _distinct(values)
    except TypeError:
        raise unusable(subject, "nested") from None
    is_text = [isinstance(value, str | bytes) for value in distinct]
    if distinct and all(is_text):
        texts = [v.decode(errors="backslashreplace") if isinstance(v, bytes) else str(v) for v in distinct]
        return sorted_factor(codes, texts)
    for value, text in zip(distinct, is_text, strict=True):
        if not text and (isinstance(value, complex) or not isinstance(value, numbers.Number | np.bool_)):
            raise unusable(subject, type(value).__name__)
    if any(is_text):
        in_text = np.array(is_text)[codes] & (codes >= 0)
        in_numbers = ~in_text & (codes >= 0)
        row = int(min(in_text, in_numbers, key=np.count_nonzero).argmax())
        raise DataError(
            f"{subject} mixes numbers and text: {place_in_memory(row)} holds {values[row]!r}. "
            "Make it all numbers or all text, with None where a value is missing."
        )
    levels = np.array(distinct)
    if levels.dtype.kind == "O" or (codes < 0).any():
        levels = np.append(levels.astype(np.float64), np.nan)
    return levels[codes]


def _distinct(values: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Codes, and the values that they stand for in order of appearance."""
    # pandas hashes faster and knows its own missing values, but is not worth an import.
    if pandas := sys.modules.get("pandas"):
        codes, distinct = pandas.factorize(values.astype(object, copy=False))
        return codes, distinct.tolist()
    items = values.tolist()
    known = [value for value in dict.fromkeys(items) if value is not None and value == value]
    code_of = {value: code for code, value in enumerate(known)}
    return np.array([code_of.get(value, -1) for value in items], np.intp), known

"""Polars frames and series."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from logitkit.tables.factor import Column, Factor
from logitkit.tables.table import Table, unusable

_FEW_ROWS = 1500  # Python codes this many in the time that Polars takes to plan its queries


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.columns, frame.height)
        self._frame = frame

    def _convert(self, positions: list[int]) -> list[Column]:
        return [polars_column(self._frame.to_series(i), f"Column {self.names[i]!r}") for i in positions]


def polars_column(series: pl.Series, subject: str) -> Column:
    dtype = series.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        fits_numpy = dtype in (pl.Float64, pl.Float32) or (
            not series.has_nulls()
            and (dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype)))
        )
        return np.ascontiguousarray((series if fits_numpy else series.cast(pl.Float64)).to_numpy())
    if dtype in (pl.String, pl.Categorical):
        if len(series) <= _FEW_ROWS:
            return _few_texts(series.to_list())
        series = series.cast(pl.Enum(sorted(set(series.unique().to_list()) - {None})))
    if isinstance(series.dtype, pl.Enum):
        levels = tuple(series.dtype.categories.to_list())
        codes = series.to_physical().cast(pl.Int8 if len(levels) < 2**7 else pl.Int32)
        return Factor((codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy(), levels)
    if dtype == pl.Object:
        from logitkit.tables.columns import as_column

        return as_column(series.to_list(), subject)
    raise unusable(subject, dtype.base_type())


def _few_texts(texts: list[str | None]) -> Factor:
    levels = sorted({text for text in set(texts) if text is not None})
    code_of = {None: -1} | {level: code for code, level in enumerate(levels)}
    kind = np.int8 if len(levels) < 2**7 else np.int32
    return Factor(np.fromiter(map(code_of.__getitem__, texts), kind, len(texts)), tuple(levels))


def collect(query: pl.LazyFrame, columns: Iterable[str] | None) -> pl.DataFrame:
    """Run a query once, since two runs need not order their rows alike."""
    needed, names = set(columns or ()), query.collect_schema().names()
    # With a misspelt name every column is kept, so that the error can suggest the right one.
    if needed and needed.issubset(names):
        query = query.select(pl.nth([i for i, name in enumerate(names) if name in needed]))
    return query.collect()

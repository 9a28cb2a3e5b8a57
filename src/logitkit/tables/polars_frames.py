"""Polars frames and series."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from logitkit.tables.columns import as_column
from logitkit.tables.factor import FEW_ROWS, Column, Factor, factor_of_texts, sorted_factor
from logitkit.tables.table import Table, unusable

_MANY_ROWS = 20_000  # beyond this it pays to share the work among threads


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.columns, frame.height)
        self._frame = frame

    def _convert(self, positions: list[int]) -> list[Column]:
        series = {i: self._frame.to_series(i) for i in positions}
        texts = {i: s for i, s in series.items() if isinstance(s.dtype, pl.String | pl.Categorical)}
        coded = dict(zip(texts, _factors(list(texts.values())), strict=True))
        return [
            coded[i] if i in coded else polars_column(series[i], f"Column {self.names[i]!r}")
            for i in positions
        ]


def polars_column(series: pl.Series, subject: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pl.Float64):  # the usual case, spared the slow comparisons of types below
        return np.ascontiguousarray(series.to_numpy())
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        fits_numpy = dtype in (pl.Float64, pl.Float32) or (
            not series.has_nulls()
            and (dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype)))
        )
        return np.ascontiguousarray((series if fits_numpy else series.cast(pl.Float64)).to_numpy())
    if dtype in (pl.String, pl.Categorical):
        return _factors([series])[0]
    if isinstance(series.dtype, pl.Enum):
        levels = tuple(series.dtype.categories.to_list())
        return Factor(_signed(series.to_physical(), len(levels)), levels)
    if dtype == pl.Object:
        return as_column(series.to_list(), subject)
    raise unusable(subject, dtype.base_type())


def distinct_texts(texts: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each row's code, and the texts that the codes stand for, unordered and with stray nulls."""
    pool = pl.Categories.random()
    texts, kind = texts.cast(pl.String), pl.Categorical(pool)
    if len(texts) <= _MANY_ROWS:
        coded = texts.cast(kind)
    else:
        coded = texts.to_frame().lazy().cast(kind).collect(engine="streaming").to_series()
    found = pool.to_series()  # Polars empties a pool once no series such as `coded` uses it
    return _signed(coded.to_physical(), len(found)), found


def _signed(codes: pl.Series, count: int) -> np.ndarray:
    codes = codes.cast(pl.Int8 if count < 2**7 else pl.Int32, wrap_numerical=True)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def _factors(columns: list[pl.Series]) -> list[Factor]:
    """Short columns of text are coded end to end, since each call to Polars is slow to start."""
    if not columns or len(columns[0]) <= FEW_ROWS:
        return [factor_of_texts(column.to_list()) for column in columns]
    factors, step = [], max(_MANY_ROWS // len(columns[0]), 1)
    for start in range(0, len(columns), step):
        some = [column.cast(pl.String) for column in columns[start : start + step]]
        codes, texts = distinct_texts(pl.concat(some))
        joint = sorted_factor(codes, texts.to_list())
        factors += [Factor(part, joint.levels).used() for part in joint.codes.reshape(len(some), -1)]
    return factors


def collect(query: pl.LazyFrame, columns: Iterable[str] | None) -> pl.DataFrame:
    """Run a query once, since two runs need not order their rows alike."""
    needed, names = set(columns or ()), query.collect_schema().names()
    # With a misspelt name every column is kept, so that the error can suggest the right one.
    if needed and needed.issubset(names):
        query = query.select(pl.nth([i for i, name in enumerate(names) if name in needed]))
    return query.collect()

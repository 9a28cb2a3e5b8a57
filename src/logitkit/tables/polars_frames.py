"""Polars frames and series."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from logitkit.tables.factor import Column, Factor
from logitkit.tables.table import Table, unusable

_FEW_ROWS = 1000  # Python codes this many in the time that Polars takes to plan its queries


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
        codes = series.to_physical().cast(pl.Int8 if len(levels) < 2**7 else pl.Int32)
        return Factor((codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy(), levels)
    if dtype == pl.Object:
        from logitkit.tables.columns import as_column

        return as_column(series.to_list(), subject)
    raise unusable(subject, dtype.base_type())


def _factors(columns: list[pl.Series]) -> list[Factor]:
    """Columns of text, all in the same two queries, since a query takes long to plan."""
    if not columns or len(columns[0]) <= _FEW_ROWS:
        return [_few_texts(column.to_list()) for column in columns]
    frame = pl.DataFrame({str(i): column for i, column in enumerate(columns)})
    levels = [sorted(set(found) - {None}) for found in frame.select(pl.all().unique().implode()).row(0)]
    coded = pl.DataFrame([column.cast(pl.Enum(known)) for column, known in zip(frame, levels, strict=True)])
    factors = []
    for codes, known in zip(coded.select(pl.all().to_physical()), levels, strict=True):
        signed = codes.cast(pl.Int8 if len(known) < 2**7 else pl.Int32)
        factors.append(
            Factor((signed.fill_null(-1) if signed.has_nulls() else signed).to_numpy(), tuple(known))
        )
    return factors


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

"""Parquet files."""

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.parts import Part
from logitkit.tables.polars_frames import collect


def read_parquet(source: str | bytes, name: str, needed: set[str]) -> Part:
    try:
        # pandas stores an unnamed index as a column, which `y ~ .` must not take for a predictor.
        query = pl.scan_parquet(source, glob=False).select(pl.exclude(r"^__index_level_\d+__$"))
        frame = collect(query, needed)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(
            f"{name} is a damaged or unfinished Parquet file ({reason}). Write it again."
        ) from None
    return Part(name, frame.columns, frame, lambda row: f"row {row + 1}")

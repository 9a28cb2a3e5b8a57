"""Read files into tables."""

import os
from collections.abc import Iterable

from logitkit.tables.table import Table


def read_table(
    path: str | os.PathLike[str], *, header: bool | None = None, columns: Iterable[str] | None = None
) -> Table:
    """Read a CSV or Parquet file."""
    import polars as pl

    from logitkit.tables.polars_frames import PolarsTable, collect

    if str(path).endswith(".parquet"):
        return PolarsTable(collect(pl.scan_parquet(os.fspath(path)), columns))
    return PolarsTable(pl.read_csv(os.fspath(path), null_values="NA", infer_schema_length=None))

"""Parquet files, whole or in slices."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.parts import Part

_TEXT_BYTES = 20  # Polars' view of a text, and its code.


class ParquetFile:
    """What the footer says. It holds no open file, so it can be sent to another process."""

    def __init__(self, source: str | bytes, name: str, needed: set[str]) -> None:
        self._source, self.name = source, name
        with self._reading():
            schema = self._scan().collect_schema()
            self.rows: int = self._scan().select(pl.len()).collect().item()
            # With a misspelt name every column is kept, so that the error can suggest the right one.
            kept = needed if needed and needed.issubset(schema) else schema
            self.types = {name: dtype for name, dtype in schema.items() if name in kept}
            self._categories = self._declared_categories()

    @property
    def bytes_in_memory(self) -> int:
        sizes = [4 if t == pl.Float32 else 8 if t.is_numeric() else _TEXT_BYTES for t in self.types.values()]
        return self.rows * sum(sizes)

    def read(self, start: int = 0, rows: int | None = None) -> Part:
        with self._reading():
            query = self._scan()
            positions = [i for i, name in enumerate(query.collect_schema()) if name in self.types]
            frame = query.select(pl.nth(positions)).slice(start, rows).collect()
        if frame.width and frame.height != min(self.rows - start, self.rows if rows is None else rows):
            raise DataError(f"{self.name} changed while it was being read. Try again once it is written.")
        return Part(
            self.name, frame.columns, frame, lambda row: f"row {start + row + 1}", categories=self._categories
        )

    def _scan(self) -> pl.LazyFrame:
        # pandas stores an unnamed index as a column, which `y ~ .` must not take for a predictor.
        return pl.scan_parquet(self._source, glob=False).select(pl.exclude(r"^__index_level_\d+__$"))

    def _file(self) -> Any:
        return io.BytesIO(self._source) if isinstance(self._source, bytes) else self._source

    def _declared_categories(self) -> dict[str, list[Any]]:
        """The levels of pandas categoricals and ordered dictionaries, whose order Polars does not keep."""
        notes = json.loads(pl.read_parquet_metadata(self._file()).get("pandas", "{}")).get("columns", ())
        from_pandas = {note.get("field_name") for note in notes if note.get("pandas_type") == "categorical"}
        declared: dict[str, list[Any]] = {name: [] for name in self.types if name in from_pandas}
        coded = [name for name, dtype in self.types.items() if dtype == pl.Categorical]
        if coded and self.rows:
            import pyarrow.parquet as pq

            with pq.ParquetFile(self._file()) as file:
                first = next(file.iter_batches(1, columns=coded))
            for name, column in zip(first.schema.names, first.columns, strict=True):
                if hasattr(column, "dictionary") and (name in from_pandas or column.type.ordered):
                    declared[name] = column.dictionary.to_pylist()
        return declared

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise DataError(
                f"{self.name} is a damaged or unfinished Parquet file ({reason}). Write it again."
            ) from None

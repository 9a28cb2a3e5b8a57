"""Read files a block of rows at a time, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from logitkit.errors import OptionError
from logitkit.tables.factor import Column, Factor
from logitkit.tables.files.formats import expand, parquet_files, read_parts
from logitkit.tables.files.options import FileOptions
from logitkit.tables.table import Table

if TYPE_CHECKING:
    from logitkit.tables.files.parquet import ParquetFile

BLOCK_ROWS = 2**18
_CHUNK_BYTES = 2**23
_SAMPLE_BYTES = 2**20


def read_blocks(
    path: str | os.PathLike[str],
    *,
    rows: int = BLOCK_ROWS,
    columns: Iterable[str] | None = None,
    **options: Any,
) -> Iterator[Table]:
    """The rows of `read_table(path, ...)` in order, as tables of at most `rows` rows.

    Workbooks and LIBSVM files come whole. Blocks may differ in their levels, and a column that has
    held no value yet is all NaN, even if it turns out to be text.
    """
    from logitkit.tables.files.parts import FileTable, Part, check_alike

    _check_rows(rows)
    chosen, first = FileOptions(columns=columns, **options), None
    habits: dict[str, Any] = {}
    for name in expand(path):
        for part in read_parts(name, chosen, _CHUNK_BYTES, rows):
            if not isinstance(part, Part):
                yield part
                continue
            first = first or part.outline()
            check_alike(first, part)
            table = FileTable([part], chosen.text, first.names, habits)
            if table.rows <= rows or part.is_sheet:
                yield table
            else:
                yield from (Rows(table, start, rows) for start in range(0, table.rows, rows))


def block_loaders(
    path: str | os.PathLike[str], rows: int = BLOCK_ROWS, columns: Iterable[str] | None = None
) -> list[Callable[[], Table]] | None:
    """For Parquet, a function for each block, which can be pickled and called at any time. Else None."""
    from logitkit.tables.files.parts import check_alike

    _check_rows(rows)
    files = parquet_files(expand(path), FileOptions(columns=columns))
    if files is None:
        return None
    first = files[0].read(0, 0)
    for file in files[1:]:
        check_alike(first, file.read(0, 0))
    loaders: list[Callable[[], Table]] = [
        partial(_load, file, start, rows, first.names)
        for file in files
        for start in range(0, file.rows, rows)
    ]
    return loaders or [partial(_load, files[0], 0, rows, first.names)]


def estimated_bytes(path: str | os.PathLike[str], columns: Iterable[str] | None = None) -> int:
    """Roughly the memory that `read_table` would hold. A pipe, whose size nobody knows, counts as 0."""
    names = expand(path)
    if (files := parquet_files(names, FileOptions(columns=columns))) is not None:
        return sum(file.bytes_in_memory for file in files)
    return sum(_text_bytes(name) for name in names if os.path.isfile(name))


def _text_bytes(path: str) -> int:
    """The text itself, and eight bytes for each cell."""
    from logitkit.tables.files.raw import read_chunks, starts_with

    sample = next(read_chunks(path, path, _SAMPLE_BYTES), b"")
    size = len(sample) if len(sample) < _SAMPLE_BYTES else os.path.getsize(path)
    if len(sample) == _SAMPLE_BYTES and not starts_with(path, sample[:16]):
        import zlib

        size = size * len(sample) // len(zlib.compress(sample))
    cells = sample.count(b"\n") + max(sample.count(mark) for mark in b",;\t| ")
    return size + 8 * cells * size // max(len(sample), 1)


def _load(file: "ParquetFile", start: int, rows: int, names: list[str]) -> Table:
    from logitkit.tables.files.parts import FileTable

    return FileTable([file.read(start, rows)], set(), names)


def _check_rows(rows: int) -> None:
    if rows < 1:
        raise OptionError(f"A block needs at least one row, not {rows!r}.")


class Rows(Table):
    """Some rows of a table, whose cells are judged among all of its rows."""

    def __init__(self, table: Table, start: int, rows: int) -> None:
        super().__init__(table.names, min(rows, table.rows - start))
        self.has_header = table.has_header
        self.whole, self.span = table, slice(start, start + rows)

    def place(self, row: int) -> str:
        return self.whole.place(self.span.start + row)

    def _convert(self, positions: list[int]) -> list[Column]:
        return [
            Factor(whole.codes[self.span], whole.levels) if isinstance(whole, Factor) else whole[self.span]
            for whole in self.whole.columns([self.names[i] for i in positions])
        ]

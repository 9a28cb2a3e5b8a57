"""Read files into tables. Each format has a module that turns one file into `Part`s."""

import os
from collections.abc import Iterable

from logitkit.errors import DataError
from logitkit.tables.files.formats import expand, read_parts
from logitkit.tables.files.libsvm import SparseTable
from logitkit.tables.files.options import FileOptions
from logitkit.tables.table import Table


def read_table(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    columns: Iterable[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    text: Iterable[str] = (),
    sheet: str | int | None = None,
) -> Table:
    """Read a CSV, TSV, space-aligned, Excel, Parquet or LIBSVM file, a glob, or "-" for standard input.

    `header`, `encoding` and `decimal` ("." or ",") are found from the file unless given. The columns
    named in `text` are categories whatever they look like. Columns not in `columns` may be left out.
    `sheet` is a sheet's name, or its position from 1.
    """
    from logitkit.tables.files.parts import FileTable, Part

    options = FileOptions(header, columns, encoding, decimal, text, sheet)
    found = [part for name in expand(path) for part in read_parts(name, options)]
    sparse = [part for part in found if isinstance(part, SparseTable)]
    if not sparse:
        return FileTable([part for part in found if isinstance(part, Part)], options.text)
    if len(sparse) < len(found):
        raise DataError(f"Only some files of {os.fspath(path)} are LIBSVM. Narrow the pattern.")
    return sparse[0] if len(sparse) == 1 else SparseTable([file for t in sparse for file in t.files])

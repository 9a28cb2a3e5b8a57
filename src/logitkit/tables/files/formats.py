"""Find the files of a path, and tell their formats from their contents."""

import glob
import os
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from logitkit.errors import DataError, OptionError
from logitkit.tables.files.libsvm import SparseTable, is_libsvm
from logitkit.tables.files.options import FileOptions

if TYPE_CHECKING:
    from logitkit.tables.files.parquet import ParquetFile
    from logitkit.tables.files.parts import Part

_PARQUET = b"PAR1"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def expand(path: str | os.PathLike[str]) -> list[str]:
    name = os.path.expanduser(path)
    if os.path.isdir(name):
        raise DataError(
            f"{name} is a folder. Name a file, or a pattern such as {os.path.join(name, '*.csv')!r}."
        )
    if name == "-" or os.path.exists(name):
        return [name]
    if found := sorted(filter(os.path.isfile, glob.glob(name, recursive=True))):
        return found
    from difflib import get_close_matches

    close = get_close_matches(name, glob.glob(os.path.join(glob.escape(os.path.dirname(name)), "*")), 1, 0.85)
    raise DataError(
        f"There is no file {name!r}. " + (f"Did you mean {close[0]!r}?" if close else "Check the path.")
    )


def parquet_files(paths: list[str], options: FileOptions) -> "list[ParquetFile] | None":
    """The files, if all of them are plain Parquet."""
    from logitkit.tables.files.parquet import ParquetFile
    from logitkit.tables.files.raw import starts_with

    if all(starts_with(path, _PARQUET) for path in paths):
        return [ParquetFile(path, path, options.columns) for path in paths]
    return None


def read_parts(
    path: str, options: FileOptions, size: int = -1, rows: int | None = None
) -> "Iterator[Part | SparseTable]":
    """One file: whole, or in parts of about `size` bytes of text or of `rows` rows of Parquet."""
    from logitkit.tables.files.delimited import read_delimited, read_in_place
    from logitkit.tables.files.parquet import ParquetFile
    from logitkit.tables.files.raw import ZIP, read_chunks, starts_with, utf8_lines

    name = "standard input" if path == "-" else path
    as_it_lies = size < 0 and path != "-" and options.encoding is None and options.sheet is None
    if as_it_lies and (part := read_in_place(path, options)):
        yield part
        return
    chunks = read_chunks(path, name, size)
    # Given the path, Polars reads only the columns that are needed.
    is_plain_parquet = starts_with(path, _PARQUET)
    head = _PARQUET if is_plain_parquet else next(chunks, b"")
    if head.startswith((ZIP, _OLD_EXCEL)):
        from logitkit.tables.files.excel import read_workbook

        yield read_workbook(b"".join([head, *chunks]), name, options)
    elif options.sheet is not None:
        raise OptionError(f"{name} is not a workbook, so it has no sheets. Leave out the `sheet` option.")
    elif head.startswith(_PARQUET):
        file = ParquetFile(path if is_plain_parquet else b"".join([head, *chunks]), name, options.columns)
        count = max(file.rows, 1)
        yield from (file.read(start, rows) for start in range(0, count, rows or count))
    else:
        pieces = utf8_lines(chain([head], chunks), name, options.encoding)
        first = next(pieces)
        if is_libsvm(first[0]):
            yield SparseTable([(name, b"".join(raw for raw, _ in chain([first], pieces)))])
        else:
            yield from read_delimited(chain([first], pieces), name, options)

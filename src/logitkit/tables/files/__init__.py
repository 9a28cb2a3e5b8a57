"""Read files into tables. Each format has a module that turns one file into a `Part`."""

import glob
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from logitkit.errors import DataError, OptionError
from logitkit.tables.table import Table

if TYPE_CHECKING:
    from logitkit.tables.files.parts import Part

_PARQUET = b"PAR1"


def read_table(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    columns: Iterable[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    text: Iterable[str] = (),
) -> Table:
    """Read a CSV, TSV, space-aligned or Parquet file, all the files of a glob, or "-" for standard input.

    `header`, `encoding` and `decimal` ("." or ",") are found from the file unless given. The columns
    named in `text` are categories whatever they look like. Columns not in `columns` may be left out.
    """
    from logitkit.tables.files.parts import FileTable

    if decimal not in (None, ".", ","):
        raise OptionError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    needed, text = set(columns or ()), {text} if isinstance(text, str) else set(text)
    parts = [_read_part(name, header, needed, encoding, decimal, text) for name in _expand(path)]
    return FileTable(parts, text)


def _expand(path: str | os.PathLike[str]) -> list[str]:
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


def _read_part(
    path: str,
    header: bool | None,
    needed: set[str],
    encoding: str | None,
    decimal: str | None,
    text: set[str],
) -> "Part":
    from logitkit.tables.files.delimited import read_delimited
    from logitkit.tables.files.parquet import read_parquet
    from logitkit.tables.files.raw import read_bytes, starts_with, to_utf8

    name = "standard input" if path == "-" else path
    # Given the path, Polars reads only the columns that are needed.
    if starts_with(path, _PARQUET):
        return read_parquet(path, name, needed)
    raw = read_bytes(path, name)
    if raw.startswith(_PARQUET) and raw.endswith(_PARQUET):
        return read_parquet(raw, name, needed)
    return read_delimited(to_utf8(raw, name, encoding), name, header, decimal, text)

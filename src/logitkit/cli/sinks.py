"""Write blocks of rows as one CSV, TSV or Parquet file, whole or not at all."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

from logitkit.errors import DataError, OptionError
from logitkit.inference.formats import _inert
from logitkit.model.files import drafted

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_PARQUET = (".parquet", ".pq")
_COMPRESSED = (".gz", ".bz2", ".xz")
_NUMBER = r"^\s*[-+][0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?\s*$"


def write_blocks(blocks: Iterable[pl.DataFrame], path: str, inputs: Iterable[str]) -> None:
    """To standard output if the path is "-". The path is checked before the first block is asked for."""
    if path == "-":
        _write_text(blocks, sys.stdout.buffer, ",")
        return
    name = Path(path.lower())
    compressed = name.suffix in _COMPRESSED
    kind = Path(name.stem).suffix if compressed else name.suffix
    if kind not in _SEPARATORS and (compressed or kind not in _PARQUET):
        raise OptionError(f"Cannot write {path!r}. End its name with .csv, .tsv, .csv.gz or .parquet.")
    with drafted(path, inputs) as draft:
        if kind in _PARQUET:
            _write_parquet(blocks, draft)
        else:
            from xopen import xopen

            packing = name.suffix[1:] if compressed else None
            with xopen(draft, "wb", threads=0, format=packing) as out:
                _write_text(blocks, out, _SEPARATORS[kind])


def _write_text(blocks: Iterable[pl.DataFrame], out: IO[bytes], separator: str) -> None:
    for number, block in enumerate(blocks):
        if number == 0:
            names = pl.DataFrame([[_inert(name)] for name in block.columns], orient="col")
            out.write(names.write_csv(separator=separator, include_header=False).encode())
        # Readers skip an empty line, which would shift every later row.
        empty = '""' if block.width == 1 else ""
        safe = pl.DataFrame([_as_shown(column) for column in block])
        out.write(safe.write_csv(separator=separator, include_header=False, null_value=empty).encode())


def _as_shown(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run gets an apostrophe. A signed number is left as it is."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        raise DataError(f"CSV cannot hold column {column.name!r} ({column.dtype}). Write a .parquet file.")
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    doubtful = text.filter(text.str.contains(r"^\s*[^\w\s]") & ~text.str.contains(_NUMBER)).unique()
    return text.replace(doubtful, list(map(_inert, doubtful))) if len(doubtful) else text


def _write_parquet(blocks: Iterable[pl.DataFrame], draft: Path) -> None:
    """Polars cannot append to a file, so the blocks wait on disk beside the draft."""
    pieces = []
    for number, block in enumerate(blocks):
        piece = draft.with_name(f"{number}.block")
        block.write_parquet(piece, compression="lz4")
        pieces.append(pl.scan_parquet(piece, glob=False))
    try:
        pl.concat(pieces, how="vertical_relaxed").sink_parquet(draft)
    except pl.exceptions.PolarsError as error:
        raise DataError(f"Cannot write the rows as Parquet: {str(error).splitlines()[0]}") from None

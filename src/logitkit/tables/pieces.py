"""Reach data that may not fit in memory one piece at a time."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from logitkit.tables.columns import is_dask
from logitkit.tables.files.blocks import estimated_bytes, read_blocks

T = TypeVar("T")

_WHOLE = 2**28  # bytes in memory, up to which a file is read at once


def in_pieces(data: Any) -> bool:
    """Whether this is a Dask frame, an iterator of tables, or a large file."""
    if isinstance(data, str | os.PathLike):
        small = os.path.isfile(data) and os.path.getsize(data) < _WHOLE / 64
        return not small and estimated_bytes(data) > _WHOLE
    return isinstance(data, Iterator) or is_dask(data)


def map_pieces(function: Callable[[Any], T], data: Any) -> list[T]:
    """`function` of each piece, in order. On Dask it runs where the rows are."""
    if is_dask(data):
        import dask

        return list(dask.compute(*map(dask.delayed(function), data.to_delayed())))
    return [function(piece) for piece in (data if isinstance(data, Iterator) else read_blocks(data))]

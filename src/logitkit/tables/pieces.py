"""Reach data that may not fit in memory one piece at a time."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from logitkit.tables.columns import is_dask
from logitkit.tables.convert import as_table
from logitkit.tables.files.blocks import estimated_bytes, read_blocks
from logitkit.tables.table import Table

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

        pieces = partitions(data) if hasattr(data, "columns") else data.to_delayed()
        return list(dask.compute(*map(dask.delayed(function), pieces)))
    return [function(piece) for piece in (data if isinstance(data, Iterator) else read_blocks(data))]


def partitions(frame: Any) -> list[Any]:
    """Those of a Dask frame, as delayed tables whose rows know their place."""
    import dask

    return [dask.delayed(_partition)(piece, k) for k, piece in enumerate(frame.to_delayed())]


def _partition(frame: Any, number: int) -> Table:
    table = as_table(frame)
    table.place = partial("row {1} of partition {0}".format, number)  # type: ignore[method-assign]
    return table

"""Decide whether data stays where it is, and reach it part by part."""

import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from logitkit.errors import DataError, OptionError
from logitkit.kernels.threads import thread_count
from logitkit.progress import progress
from logitkit.sources import Cluster, Stream
from logitkit.sources.distant import Distant
from logitkit.tables import Table, as_table, block_loaders, estimated_bytes, read_blocks, read_table
from logitkit.tables.columns import is_dask
from logitkit.tables.convert import DictTable
from logitkit.tables.files.formats import expand
from logitkit.tables.pieces import partitions

_HEADROOM = 3  # reading and fitting in memory take about this many times the table's size
_BLOCK_BYTES = 2**25
_ALWAYS_FITS = 2**26  # bytes on disk, under which free memory is not worth asking about


@dataclass
class Files:
    """A path or glob with `read_table`'s options. With `on_cluster`, Dask's workers read it."""

    path: str
    options: dict[str, Any] = field(default_factory=dict)
    on_cluster: bool = False
    memory_limit: float | None = None

    def names(self) -> list[str]:
        return next(iter(read_blocks(self.path, rows=1000, **self.options))).names

    def whole(self) -> Iterator[Table]:
        return read_blocks(self.path, **self.options)

    @contextmanager
    def parts(self, columns: list[str]) -> Iterator[Distant]:
        """The parts, as tables. Text is parsed once, into a folder that lasts as long as this context."""
        largest = _BLOCK_BYTES * (8 if self.on_cluster else 1)
        budget = min(largest, (self.memory_limit or 1e18) / (8 * thread_count()))
        rows = max(int(budget / (8 * len(columns))), 1000)
        loaders = None if self.options.get("text") else block_loaders(self.path, rows, columns)
        if self.on_cluster:
            import dask

            texts = [
                partial(read_table, name, columns=columns, **self.options) for name in _each_file(self.path)
            ]
            yield Cluster([dask.delayed(load, pure=False)() for load in loaders or texts])
        elif loaders is not None:
            yield Stream(loaders, partial(progress, unit="block"))
        else:
            with tempfile.TemporaryDirectory(prefix="logitkit-") as folder:
                yield Stream(list(self._spill(Path(folder), rows, columns)), partial(progress, unit="block"))

    def _spill(self, folder: Path, rows: int, columns: list[str]) -> Iterator[Callable[[], Table]]:
        with progress("Reading", None, unit="block") as advance:
            for k, table in enumerate(read_blocks(self.path, rows=rows, columns=columns, **self.options)):
                file, values = folder / str(k), dict(zip(columns, table.columns(columns), strict=True))
                try:
                    with file.open("wb") as out:
                        pickle.dump(values, out, protocol=5)
                except OSError as error:
                    raise DataError(
                        f"Cannot write temporary files to {folder.parent}: {error.strerror}. "
                        "Free some space there, set TMPDIR to another folder, or save the data as Parquet."
                    ) from None
                if advance:
                    advance()
                if table.rows:
                    yield partial(_unspill, file, table.place(0))


class DaskFrame:
    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def names(self) -> list[str]:
        return as_table(self.frame._meta).names

    def whole(self) -> Any:
        return self.frame

    @contextmanager
    def parts(self, columns: list[str]) -> Iterator[Distant]:
        as_table(self.frame._meta).columns(columns)  # an unknown name is refused before any work starts
        labels = dict(zip(self.names(), self.frame.columns, strict=True))
        yield Cluster(partitions(self.frame[[labels[name] for name in columns]]))


def open_distant(data: Any, memory_limit: Any) -> Files | DaskFrame | None:
    """None for data that is to be fitted in memory."""
    limit = None if memory_limit is None else _bytes(memory_limit)
    if isinstance(data, Files):
        return data
    if is_dask(data):
        if not hasattr(data, "columns"):
            raise OptionError(
                "Dask arrays go to lk.LogisticRegression. lk.fit takes a formula and a Dask frame."
            )
        return DaskFrame(data)
    if not isinstance(data, str | os.PathLike) or not (files := _each_file(data)):
        return None
    if limit is None:
        if sum(map(os.path.getsize, files)) < _ALWAYS_FITS:
            return None
        import psutil

        limit = psutil.virtual_memory().available
    if _HEADROOM * estimated_bytes(data, None) <= limit:
        return None
    return Files(os.fspath(data), memory_limit=limit)


def refuse_options(**given: Any) -> None:
    """An option that is not in use is None or False."""
    for option, value in given.items():
        if value is not None and value is not False:
            raise OptionError(
                f"{option} needs the rows in memory, but this data is streamed or on Dask. "
                "Leave it out, raise `memory_limit`, or fit a sample."
            )


def _bytes(limit: Any) -> float:
    size = float(limit) if isinstance(limit, Real) else 0.0
    if isinstance(limit, str) and (
        match := re.fullmatch(r"(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?", limit.strip().lower())
    ):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
    if not size > 0:
        raise OptionError(f"`memory_limit` must be a size such as '1GB' or '500MiB', not {limit!r}.")
    return size


def _each_file(path: Any) -> list[str]:
    return [os.path.abspath(name) for name in expand(path) if os.path.isfile(name)]


def _unspill(file: Path, start: str) -> Table:
    with file.open("rb") as source:
        table = DictTable(pickle.load(source))  # written just now, in a folder that only this user can enter
    table.place = lambda row: f"the row {row:,} after {start}" if row else start  # type: ignore[method-assign]
    return table

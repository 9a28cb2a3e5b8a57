"""`logitkit fit` on files that are streamed, or read by a cluster's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from logitkit.errors import ClusterError
from logitkit.fitting.distant import open_distant, refuse_options
from logitkit.fitting.distant.opening import Files
from logitkit.tables import Table, read_blocks


def distant_files(
    data: str,
    memory_limit: str | None,
    scheduler: str | None,
    reading: dict[str, Any],
    in_memory_only: dict[str, Any],
) -> tuple[Files, Table] | None:
    """The files and their first rows, or None if they are to be read whole."""
    files = Files(data, on_cluster=True) if scheduler else open_distant(data, memory_limit)
    if not isinstance(files, Files):
        return None
    refuse_options(**{f"--{option}": value for option, value in in_memory_only.items()})
    files.options = reading
    return files, next(read_blocks(data, rows=1000, **reading))


@contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError("--scheduler needs Dask. Install logitkit with its `dask` extra.") from None
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Check that it runs."
        ) from None
    with client:
        if not client.nthreads():
            raise ClusterError(f"The scheduler at {scheduler} has no workers. Start some with `dask worker`.")
        yield

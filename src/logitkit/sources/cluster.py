"""Rows that stay with Dask's workers. Functions go out, and only their results come back."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, Self, TypeVar

from logitkit.errors import ClusterError
from logitkit.matrix import Matrix
from logitkit.sources.base import add_up
from logitkit.sources.distant import Distant, Steps, run
from logitkit.sources.rows import Rows

T = TypeVar("T")

_FAN_IN = 32  # results added at one place; more are added on the workers first


class Cluster(Distant):
    """`parts` are delayed objects. They are made by tasks, so Dask makes them again if a worker is lost."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts, self.held = list(parts), False
        _check_workers()

    def describe(self, rows: int, layout: Matrix) -> Self:
        described = super().describe(rows, layout)
        if self.held:
            return described
        # Without a cluster, rows that would not fit this process are made afresh on each pass.
        return described.kept() if _client() or rows * layout.row_bytes < _free_memory() / 2 else described

    def kept(self) -> Self:
        """The same source, with its parts computed once and held."""
        import dask

        kept = copy(self)
        kept.parts, kept.steps = list(dask.persist(*self._tasks(self.steps))), ()
        kept.held = True
        return kept

    def sample(self, function: Callable[[Rows], Rows]) -> Self:
        return self.derive(function).kept()

    def each(self, function: Callable[[Any], T]) -> Iterator[T]:
        return (result for result in _compute(self._tasks((*self.steps, function))) if result is not None)

    def sum(self, function: Callable[[Any], tuple[Any, ...]]) -> Sequence[Any]:
        import dask

        tasks = self._tasks((*self.steps, function))
        while len(tasks) > _FAN_IN:
            tasks = [dask.delayed(_add)(*tasks[k : k + _FAN_IN]) for k in range(0, len(tasks), _FAN_IN)]
        return _add(*_compute(tasks))

    def _tasks(self, steps: Steps) -> list[Any]:
        import dask

        task = dask.delayed(partial(run, steps), name="logitkit", pure=False, traverse=False)
        return [task(part) for part in self.parts]


def _add(*results: Any) -> Any:
    """Dask may hand the same result out twice, so the total starts from a copy."""
    first, *others = [result for result in results if result is not None] or [None]
    return first and add_up([[copy(term) for term in first], *others])


def _compute(tasks: list[Any]) -> Sequence[Any]:
    import dask

    return dask.compute(*tasks, optimize_graph=False)


def _client() -> Any:
    from distributed import get_client

    try:
        return get_client()
    except ValueError:
        return None


def _free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def _check_workers() -> None:
    if not (client := _client()):
        return

    def installed() -> str:  # defined here, so that it is sent whole and runs where logitkit is absent
        import importlib.metadata

        try:
            return importlib.metadata.version("logitkit")
        except importlib.metadata.PackageNotFoundError:
            return "none"

    ours = installed()
    for worker, theirs in client.run(installed).items():
        if theirs != ours:
            raise ClusterError(
                f"The worker at {worker} has logitkit version {theirs}, but this program has {ours}. "
                "Install the same version on every worker."
            )

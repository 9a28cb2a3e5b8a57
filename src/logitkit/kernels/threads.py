"""One pool of threads for kernels that release the GIL.

Numba's own `parallel=True` breaks after a fork or under two Python threads; this survives both.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import numba

T = TypeVar("T")
U = TypeVar("U")

_local = threading.local()


def thread_count() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS`, which joblib sets in its workers."""
    return 1 if getattr(_local, "busy", False) else int(numba.config.NUMBA_NUM_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, thread_count() - 1), thread_name_prefix="logitkit")


def _run_share(function: Callable[[T], U], items: Sequence[T]) -> list[U]:
    _local.busy = True  # work that a task starts stays on its thread, so the pool cannot wait on itself
    try:
        return [function(item) for item in items]
    finally:
        _local.busy = False


def parallel_map(function: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """`function` of each item, in order. The calling thread takes a share of the work."""
    if len(items) == 1 or (shares := min(thread_count(), len(items))) <= 1:
        return [function(item) for item in items]
    others = [
        _pool().submit(copy_context().run, _run_share, function, items[k::shares]) for k in range(1, shares)
    ]
    results: list[Any] = [None] * len(items)
    results[::shares] = _run_share(function, items[::shares])
    for k, future in enumerate(others, start=1):
        results[k::shares] = future.result()
    return results


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its spinning threads would fight the pool."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.before: list[int] = []

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.before = [library.get_num_threads() for library in _blas_libraries()]
                self._set([1] * len(self.before))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self._set(self.before)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(_blas_libraries(), counts, strict=True):
            library.set_num_threads(count)


serial_blas = _SerialBlas()


def _forget_parent_threads() -> None:
    _pool.cache_clear()
    serial_blas.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent_threads)

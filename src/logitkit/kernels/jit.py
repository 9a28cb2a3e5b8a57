"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event

from logitkit.kernels import notice

# Sums may be regrouped so that they vectorise, but NaN and infinity keep their meaning:
# a non-finite gradient is how bad input is found without a pass of its own.
_REGROUP = {"reassoc", "contract", "nsz"}


class _CacheMisses(event.Listener):
    """Numba sends this event only after it has looked in its cache in vain."""

    def on_start(self, event: Any) -> None:
        if str(event.data["dispatcher"].py_func.__module__).startswith("logitkit."):
            with suppress(OSError, ValueError):  # standard error is closed
                notice.say_compiling()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CacheMisses())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and keep the result on disk where there is room."""
    compiled = numba.njit(nogil=True, fastmath=_REGROUP, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # no folder is writable
        notice.kept = False
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """A piece of a kernel, whose arithmetic is done in the order written."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(fastmath={"contract"}, error_model="numpy", **options)(function)

"""Fits to tables that are not in this process's memory: streamed files, and Dask's frames."""

from logitkit.fitting.distant.opening import open_distant, refuse_options
from logitkit.fitting.distant.prepare import prepare_distant
from logitkit.fitting.distant.result import DistantFit

__all__ = ["DistantFit", "open_distant", "prepare_distant", "refuse_options"]

"""What every way of storing columns offers."""

import threading
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

BLOCK_BYTES = 2**22  # a block's second sweep finds it in cache, and its kernel calls outlast their overhead
MAX_BLOCK_ROWS = 2**14 - 72  # not a power of two, which would put all the rows of a strip in one cache set
NARROW = 24  # from this many classes, or columns of a Gram matrix, BLAS beats our kernels
ROUNDING = 4 * np.finfo(float).eps  # values that differ by less than this share are the same value
_SMALLEST_KEPT = 2**16  # bytes
_thread = threading.local()

# Once glibc has freed a block this large, it reuses memory for smaller ones in place of mapping fresh pages
# for every temporary array, which can take a quarter of a fit's time.
np.empty(2**24, np.uint8)

ByColumn = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # edges, rows (None for all) and values


class Matrix(ABC):
    """Stored columns X, acting in every product as [1, X - center].

    So coefficients have one more row than X has columns, and row 0 is the intercept. They are a
    vector, or a matrix with one column for each class. X itself is never copied or changed.
    """

    shape: tuple[int, int]
    center: np.ndarray
    takes_views = False  # whether `take` copies nothing
    suits_blas = False  # whether the columns are full and many, so that single precision also saves time
    narrowing_pays = 0.25  # the share of the columns under which `columns` is worth its time and memory
    strip: np.ndarray | None = None  # [1, X - center] column by column, where a copy of that is kept
    row_bytes: float
    block_rows: int  # how many make a block that fits the cache
    pass_cost: float  # rough nanoseconds a row for `times` and `add_transposed`
    gram_cost: float  # and for `add_half_gram`

    @abstractmethod
    def rows(self, start: int, stop: int) -> Self:
        """A view of consecutive rows."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """The rows with these indices."""

    @abstractmethod
    def columns(self, columns: np.ndarray) -> "Matrix":
        """The columns with these rising indices, each keeping its centre."""

    @abstractmethod
    def numbers(self, rows: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
        """Which columns are stored in full, and so can be centred, and their values in `rows`."""

    @abstractmethod
    def non_finite(self) -> tuple[int, int, float] | None:
        """The row, column and value of a NaN or infinity, if there is one."""

    @abstractmethod
    def times(self, coef: np.ndarray) -> np.ndarray:
        """X coef."""

    @abstractmethod
    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        """Add X'r to `out`. With a vector `r`, the same sweep can add the diagonal of X'hX to `squares`."""

    @abstractmethod
    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        """Add A to `out`, where A + A' = X'hX. With `rough`, single precision will do."""

    @abstractmethod
    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        """x'Mx for each row x and a symmetric M."""

    @abstractmethod
    def add_by_group(self, r: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
        """Add each row, times its `r`, to the row of `out` that `groups` names."""

    def centered(self, center: np.ndarray) -> Self:
        return self._with(center=center)

    def compressed(self) -> Any:
        """A copy of X - center as a SciPy CSR array, for work that regroups or subtracts rows."""
        from scipy import sparse

        places, values = self._entries()
        edges = np.arange(len(values) + 1) * values.shape[1]
        rows = sparse.csr_array(
            (np.array(values, np.float64, order="C").ravel(), places.flatten(), edges), self.shape
        )
        rows.eliminate_zeros()
        return rows

    def by_column(self, columns: np.ndarray) -> ByColumn:
        """A copy of these columns of X - center, one after another."""
        copy = self.columns(columns).compressed().tocsc()
        return copy.indptr.astype(np.intp), copy.indices.astype(np.uint32), copy.data

    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns and centred values of each row, which has as many as any other."""
        columns, values = self.numbers(np.arange(self.shape[0]))
        if (center := self.center[columns]).any():
            values = values - center
            values[np.abs(values) < ROUNDING * np.abs(center)] = 0.0
        return np.broadcast_to(np.arange(self.shape[1], dtype=np.int32)[columns], values.shape), values

    def _first_non_finite_row(self) -> int | None:
        return first_non_finite(self.times(np.full(self.shape[1] + 1, 1e-200)))

    def _with(self, **changes: object) -> Self:
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__ | changes
        return view


def block_rows(row_bytes: float) -> int:
    return int(min(max(BLOCK_BYTES // max(row_bytes, 1), 64), MAX_BLOCK_ROWS))


def scratch(shape: tuple[int, int], dtype: type) -> np.ndarray:
    """Room that is this thread's until its next call. Dask's workers would map fresh pages for each array."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    if not _SMALLEST_KEPT < size <= 2 * BLOCK_BYTES:
        return np.empty(shape, dtype)
    if not hasattr(_thread, "room"):
        _thread.room = np.empty(2 * BLOCK_BYTES, np.uint8)
    room: np.ndarray = _thread.room
    return room[:size].view(dtype).reshape(shape)


def half_gram(tile: np.ndarray) -> np.ndarray:
    gram: np.ndarray = np.dot(tile.T, tile)
    gram *= 0.5
    return gram


def first_non_finite(values: np.ndarray) -> int | None:
    """The flat position of the first NaN or infinity."""
    finite = np.isfinite(values)
    return None if finite.all() else int(finite.argmin())


def kernel_type(dtype: np.dtype) -> np.dtype:
    """The nearest type that kernels can read: the same one, for all but exotic floats and byte orders."""
    if dtype.isnative and (dtype.kind in "biu" or dtype.char in "fd"):
        return dtype
    return np.dtype(np.float32 if dtype.char == "e" else np.float64)

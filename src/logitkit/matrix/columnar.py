"""Columns side by side: numbers where they lie, and categories as codes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from logitkit.kernels import columns, dense, sparse
from logitkit.matrix.base import NARROW, ByColumn, Matrix, block_rows, first_non_finite, half_gram, scratch


class Numbers:
    """Rows `start` to `stop` of contiguous columns of one type, with coefficients `at` these places."""

    def __init__(self, arrays: Sequence[np.ndarray] | np.ndarray, at: np.ndarray) -> None:
        self.arrays, self.at = arrays, at
        self.start, self.stop = 0, len(arrays[0])
        self.like = np.empty(0, arrays[0].dtype)
        if isinstance(arrays, np.ndarray):
            self.addresses = arrays.ctypes.data + arrays.strides[0] * np.arange(len(at))
        else:
            self.addresses = np.array([array.ctypes.data for array in arrays])

    def rows(self, start: int, stop: int) -> "Numbers":
        view = object.__new__(Numbers)
        moved = self.addresses + start * self.like.itemsize
        view.__dict__ = dict(self.__dict__, addresses=moved, start=self.start + start, stop=self.start + stop)
        return view

    def kept(self, places: np.ndarray) -> "Numbers":
        """The columns to which `places` gives a new place."""
        chosen = np.flatnonzero(places[self.at])
        view = self.rows(0, self.stop - self.start)
        view.arrays = [self.arrays[j] for j in chosen.tolist()]
        view.at, view.addresses = places[self.at[chosen]], self.addresses[chosen]
        return view

    def values(self, rows: np.ndarray) -> np.ndarray:
        """A copy of some rows, with one row of the result for each column."""
        if len(rows) * len(self.at) < 2000 and len(self.at) < 64:  # too few to be worth a compiler
            return np.array([array[self.start : self.stop][rows] for array in self.arrays])
        values = np.empty((len(self.at), len(rows)), self.like.dtype)
        columns.gather(
            self.addresses, self.like, self.stop - self.start, np.ascontiguousarray(rows, np.intp), values
        )
        return values

    @property
    def stored(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.addresses, self.like, self.at

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses would mean nothing in a copy."""
        return Numbers, (self.values(np.arange(self.stop - self.start)), self.at)


class Codes(NamedTuple):
    """For each row and each category, the place of its coefficient and its value (1 if None).

    Place 0 means no entry. It is the intercept's too, so products put back what codes add there.
    """

    places: np.ndarray
    values: np.ndarray | None

    def choose(self, rows: np.ndarray | slice) -> "Codes":
        return Codes(self.places[rows], None if self.values is None else self.values[rows])

    @property
    def entries(self) -> tuple[int, np.ndarray, np.ndarray | None]:
        return self.places.shape[1], self.places.ravel(), None if self.values is None else self.values.ravel()


class Columnar(Matrix):
    narrowing_pays = 0.8

    def __init__(self, shape: tuple[int, int], groups: list[Numbers], codes: Codes | None) -> None:
        self.shape, self.groups, self.codes = shape, groups, codes
        self.center = np.zeros(shape[1])
        self.full_at = np.concatenate([[0], *(group.at for group in groups)])
        full, coded = len(self.full_at), 0 if codes is None else codes.places.shape[1]
        self.in_order = bool((self.full_at == np.arange(full)).all())
        self.row_bytes = 8 * full + 4 * coded
        self.block_rows = max(block_rows(self.row_bytes), 1024)  # shorter runs are read at half speed
        self.suits_blas = full >= 64 and not coded
        self.pass_cost = 4 + 0.4 * full + 1.0 * coded
        self.gram_cost = 4 + 1.2 * full + 0.022 * full**2 + coded * (2 + 0.3 * full + 0.8 * coded)

    def rows(self, start: int, stop: int) -> Self:
        groups = [group.rows(start, stop) for group in self.groups]
        codes = self.codes and self.codes.choose(slice(start, stop))
        return self._with(groups=groups, codes=codes, shape=(stop - start, self.shape[1]))

    def take(self, rows: np.ndarray) -> Self:
        groups = [Numbers(group.values(rows), group.at) for group in self.groups]
        codes = self.codes and self.codes.choose(rows)
        return self._with(groups=groups, codes=codes, shape=(len(rows), self.shape[1]))

    def columns(self, columns: np.ndarray) -> "Columnar":
        places = np.zeros(self.shape[1] + 1, np.intp)
        places[columns + 1] = np.arange(1, len(columns) + 1)
        groups = [group.kept(places) for group in self.groups if places[group.at].any()]
        codes = self.codes and self.codes._replace(
            places=places.astype(self.codes.places.dtype)[self.codes.places]
        )
        return Columnar((self.shape[0], len(columns)), groups, codes).centered(self.center[columns])

    def numbers(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = [np.empty((0, len(rows))), *(group.values(rows) for group in self.groups)]
        return self.full_at[1:] - 1, np.concatenate(values).T

    def by_column(self, columns: np.ndarray) -> ByColumn:
        few = self.columns(columns)
        if len(few.full_at) <= len(columns):
            return super().by_column(columns)
        return (
            np.arange(len(columns) + 1) * self.shape[0],
            None,
            few._strip()[np.argsort(few.full_at)[1:]].ravel(),
        )

    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        places, values = super()._entries()
        if not self.codes:
            return places, values
        present = self.codes.places > 0
        coded = present if self.codes.values is None else present * self.codes.values
        return np.hstack([places, self.codes.places.astype(np.int32) - present]), np.hstack([values, coded])

    def non_finite(self) -> tuple[int, int, float] | None:
        if (row := self._first_non_finite_row()) is None:
            return None
        places, values = self.numbers(np.array([row]))
        if self.codes and self.codes.values is not None:
            places = np.append(places, self.codes.places[row] - 1)
            values = np.append(values, self.codes.values[row])
        bad = first_non_finite(values) or 0
        return row, int(places[bad]), values.flat[bad]

    def times(self, coef: np.ndarray) -> np.ndarray:
        if coef.ndim == 2 and (classes := coef.shape[1]) < NARROW:
            by_class = np.zeros((classes + classes % 2, self.shape[0]))
            for group in self.groups:
                columns.add_times_many(*group.stored, self.center, coef, by_class)
            z = np.add(by_class[:classes].T, coef[0], order="C")
        elif coef.ndim == 2:
            z = self._strip().T @ coef[self.full_at]
        else:
            z = np.full(self.shape[0], coef[0])
            for group in self.groups:
                columns.add_times(*group.stored, self.center, coef, z)
        if self.codes:
            coef = coef.copy()
            coef[0] = 0
            (sparse.add_times if coef.ndim == 1 else sparse.add_times_many)(*self.codes.entries, coef, z)
        return z

    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        if r.ndim == 2:
            intercept = out[0].copy()
            if self.codes:
                sparse.add_transposed_many(*self.codes.entries, r, out)
            out[0] = intercept
            if r.shape[1] >= NARROW:
                out[self.full_at] += self._strip() @ r
                return
            by_class = r.T.copy()
            out[0] += by_class.sum(axis=1)
            for group in self.groups:
                columns.add_transposed_many(*group.stored, self.center, by_class, out)
            return
        intercept, square = out[0] + r.sum(), 0.0 if h is None or squares is None else squares[0] + h.sum()
        for group in self.groups:
            columns.add_transposed(*group.stored, self.center, r, out, h, squares)
        if self.codes:
            sparse.add_transposed(*self.codes.entries, r, out, h, squares)
        out[0] = intercept
        if squares is not None:
            squares[0] = square

    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        at, narrow = self.full_at, len(self.full_at) < NARROW
        if narrow:
            strip, weights, half = self._strip(spare=3), h, np.zeros((len(at), len(at)))
            dense.add_strip_gram(strip, h, half)
        else:
            strip = self._strip(weights := np.sqrt(h), np.float32 if rough else np.float64)
            half = half_gram(strip.T)
        if self.codes:
            row, column = out[0].copy(), out[:, 0].copy()
            sparse.add_half_gram(*self.codes.entries, h, out, np.uintp(0))
            out[0], out[:, 0] = row, column
            cross, weighted = np.zeros((len(out), len(at))), np.empty((len(h), len(at)))
            columns.weighted_rows(strip, weights, weighted)
            sparse.add_transposed_many(*self.codes.entries, weighted, cross)
            out[1:, at] += cross[1:]
        if self.in_order:
            out[: len(at), : len(at)] += half
        else:
            out[at[:, None], at] += half

    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        at, strip = self.full_at, self._strip()
        products = matrix[at[:, None], at] @ strip
        forms = np.einsum("ji,ji->i", products, strip)
        if self.codes:
            coded = matrix.copy()
            coded[0] = 0
            cross = np.zeros((self.shape[0], len(at)))
            sparse.add_times_many(*self.codes.entries, coded.take(at, 1), cross)
            forms += 2 * np.einsum("ij,ji->i", cross, strip)
            coded[:, 0] = 0
            sparse.add_quadratic_forms(*self.codes.entries, coded, forms)
        return forms

    def add_by_group(self, r: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
        if self.codes:
            intercepts = out[groups, 0]
            sparse.add_by_group(*self.codes.entries, r, groups, out)
            out[groups, 0] = intercepts
        dense.add_by_group(self._strip().T, self.full_at, r, groups, out)

    def _strip(self, scale: np.ndarray | None = None, dtype: type = np.float64, spare: int = 0) -> np.ndarray:
        """The ones and the numeric columns, each times `scale`, as the rows of an array."""
        scale = np.ones(self.shape[0]) if scale is None else scale
        strip = scratch((len(self.full_at) + spare, self.shape[0]), dtype)
        strip[0], strip[len(self.full_at) :], first = scale, 0.0, 1
        for group in self.groups:
            columns.load(*group.stored, self.center, scale, strip[first:])
            first += len(group.at)
        return strip

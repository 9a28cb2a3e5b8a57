"""Products with columns that each lie somewhere of their own, as a data frame's do.

A group is given by its columns' `addresses`, an array `like` them in type, and the places `at`
which they stand among the coefficients. Columns go four at a time, to keep memory busy.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from logitkit.kernels.jit import helper, kernel


@intrinsic
def _pointer(_: Any, address: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(like.dtype)(address, like), generate


@helper
def _column(addresses: np.ndarray, like: np.ndarray, j: int, rows: int) -> np.ndarray:
    return carray(_pointer(addresses[j], like), rows)


@helper
def _four(j: int, count: int) -> tuple[int, int, int, int]:
    """The next four columns. Past the end, the last one stands in."""
    return j, min(j + 1, count - 1), min(j + 2, count - 1), min(j + 3, count - 1)


@kernel
def add_times(
    addresses: np.ndarray,
    like: np.ndarray,
    at: np.ndarray,
    center: np.ndarray,
    coef: np.ndarray,
    z: np.ndarray,
) -> None:
    n = len(z)
    for j in range(0, len(at), 4):
        a, b, c, d = _four(j, len(at))
        A, B = _column(addresses, like, a, n), _column(addresses, like, b, n)
        C, D = _column(addresses, like, c, n), _column(addresses, like, d, n)
        ma, mb, mc, md = center[at[a] - 1], center[at[b] - 1], center[at[c] - 1], center[at[d] - 1]
        sa, sb, sc, sd = coef[at[a]], coef[at[b]] * (b > a), coef[at[c]] * (c > b), coef[at[d]] * (d > c)
        for i in range(n):
            z[i] += (A[i] - ma) * sa + (B[i] - mb) * sb + (C[i] - mc) * sc + (D[i] - md) * sd


@kernel
def add_transposed(
    addresses: np.ndarray,
    like: np.ndarray,
    at: np.ndarray,
    center: np.ndarray,
    r: np.ndarray,
    out: np.ndarray,
    h: np.ndarray | None,
    squares: np.ndarray | None,
) -> None:
    """Add X'r to `out` and, in the same sweep if asked, the diagonal of X'hX to `squares`."""
    for j in range(len(at)):
        column, mid = _column(addresses, like, j, len(r)), center[at[j] - 1]
        total = square = 0.0
        for i in range(len(r)):
            x = column[i] - mid
            total += x * r[i]
            if h is not None:
                square += x * x * h[i]
        out[at[j]] += total
        if squares is not None:
            squares[at[j]] += square


@kernel
def add_times_many(
    addresses: np.ndarray,
    like: np.ndarray,
    at: np.ndarray,
    center: np.ndarray,
    coef: np.ndarray,
    z: np.ndarray,
) -> None:
    """`z` has a row for each class, and a spare one if their number is odd."""
    n = z.shape[1]
    for j in range(0, len(at), 4):
        a, b, c, d = _four(j, len(at))
        A, B = _column(addresses, like, a, n), _column(addresses, like, b, n)
        C, D = _column(addresses, like, c, n), _column(addresses, like, d, n)
        ma, mb, mc, md = center[at[a] - 1], center[at[b] - 1], center[at[c] - 1], center[at[d] - 1]
        for k in range(0, len(z), 2):
            m = min(k + 1, coef.shape[1] - 1)
            ja, jb, jc, jd = at[a], at[b], at[c], at[d]
            ka, kb, kc, kd = coef[ja, k], coef[jb, k] * (b > a), coef[jc, k] * (c > b), coef[jd, k] * (d > c)
            la, lb, lc, ld = coef[ja, m], coef[jb, m] * (b > a), coef[jc, m] * (c > b), coef[jd, m] * (d > c)
            for i in range(n):
                xa, xb, xc, xd = A[i] - ma, B[i] - mb, C[i] - mc, D[i] - md
                z[k, i] += xa * ka + xb * kb + xc * kc + xd * kd
                z[k + 1, i] += xa * la + xb * lb + xc * lc + xd * ld


@kernel
def add_transposed_many(
    addresses: np.ndarray,
    like: np.ndarray,
    at: np.ndarray,
    center: np.ndarray,
    r: np.ndarray,
    out: np.ndarray,
) -> None:
    """`r` has a row for each class."""
    classes, n = r.shape
    for j in range(0, len(at), 4):
        a, b, c, d = _four(j, len(at))
        A, B = _column(addresses, like, a, n), _column(addresses, like, b, n)
        C, D = _column(addresses, like, c, n), _column(addresses, like, d, n)
        ma, mb, mc, md = center[at[a] - 1], center[at[b] - 1], center[at[c] - 1], center[at[d] - 1]
        for k in range(0, classes, 2):
            m = min(k + 1, classes - 1)
            ka = kb = kc = kd = la = lb = lc = ld = 0.0
            for i in range(n):
                xa, xb, xc, xd = A[i] - ma, B[i] - mb, C[i] - mc, D[i] - md
                ka, kb, kc, kd = ka + xa * r[k, i], kb + xb * r[k, i], kc + xc * r[k, i], kd + xd * r[k, i]
                la, lb, lc, ld = la + xa * r[m, i], lb + xb * r[m, i], lc + xc * r[m, i], ld + xd * r[m, i]
            first, second = (ka, kb, kc, kd), (la, lb, lc, ld)
            for e in range(d - a + 1):
                out[at[j + e], k] += first[e]
                out[at[j + e], m] += second[e] * (m > k)


@kernel
def load(
    addresses: np.ndarray,
    like: np.ndarray,
    at: np.ndarray,
    center: np.ndarray,
    scale: np.ndarray,
    strip: np.ndarray,
) -> None:
    """Write each column, times `scale`, to a row of `strip`."""
    for j in range(len(at)):
        column, mid = _column(addresses, like, j, len(scale)), center[at[j] - 1]
        for i in range(len(scale)):
            strip[j, i] = (column[i] - mid) * scale[i]


@kernel
def gather(addresses: np.ndarray, like: np.ndarray, length: int, rows: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(addresses)):
        column = _column(addresses, like, j, length)
        for i in range(len(rows)):
            out[j, i] = column[np.uintp(rows[i])]


@kernel
def weighted_rows(strip: np.ndarray, h: np.ndarray, out: np.ndarray) -> None:
    """out = (strip * h)'."""
    for i in range(len(h)):
        for j in range(out.shape[1]):
            out[i, j] = strip[j, i] * h[i]

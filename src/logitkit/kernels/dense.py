"""Products with [1, X[rows] - center] for a row-major X of any numeric type. No `rows` means all of them.

Rows are taken four at a time, one from each quarter of the block: four streams of reads keep
memory twice as busy as one. X may be wider than `center`; its further columns are never read.
"""

import math
from typing import Any

import numpy as np

from logitkit.kernels.jit import helper, kernel

_RUN = 512  # rows of a strip that stay in cache while their products are taken
_PANEL = 2048  # columns whose sums stay in cache while the rows go by


@helper
def _four(i: int, count: int) -> tuple[Any, Any, Any, Any]:
    """Place i of each quarter. Past the end, the last place stands in."""
    step, last = (count + 3) // 4, count - 1
    b, c, d = min(i + step, last), min(i + 2 * step, last), min(i + 3 * step, last)
    return np.uintp(i), np.uintp(b), np.uintp(c), np.uintp(d)


@helper
def _find(rows: np.ndarray, places: tuple[Any, Any, Any, Any]) -> tuple[Any, Any, Any, Any]:
    if not len(rows):
        return places
    a, b, c, d = places
    return np.uintp(rows[a]), np.uintp(rows[b]), np.uintp(rows[c]), np.uintp(rows[d])


@helper
def _pick(values: np.ndarray, i: int) -> tuple[float, float, float, float]:
    """Entry i of each quarter, and zero past the end."""
    count = len(values)
    step = (count + 3) // 4
    b = values[i + step] if i + step < count else 0.0
    c = values[i + 2 * step] if i + 2 * step < count else 0.0
    d = values[i + 3 * step] if i + 3 * step < count else 0.0
    return values[i], b, c, d


@kernel
def times(X: np.ndarray, rows: np.ndarray, center: np.ndarray, coef: np.ndarray, z: np.ndarray) -> None:
    for i in range((len(z) + 3) // 4):
        to = _four(i, len(z))
        a, b, c, d = _find(rows, to)
        za = zb = zc = zd = 0.0
        for j in range(len(center)):
            mid, slope = center[j], coef[j + 1]
            za += (X[a, j] - mid) * slope
            zb += (X[b, j] - mid) * slope
            zc += (X[c, j] - mid) * slope
            zd += (X[d, j] - mid) * slope
        z[to[0]], z[to[1]], z[to[2]], z[to[3]] = za + coef[0], zb + coef[0], zc + coef[0], zd + coef[0]


@kernel
def add_transposed(
    X: np.ndarray,
    rows: np.ndarray,
    center: np.ndarray,
    r: np.ndarray,
    out: np.ndarray,
    h: np.ndarray | None,
    squares: np.ndarray | None,
) -> None:
    """Add X'r to `out` and, in the same sweep if asked, the diagonal of X'hX to `squares`."""
    for first in range(0, max(len(center), 1), _PANEL):
        columns = range(np.uintp(first), np.uintp(min(first + _PANEL, len(center))))
        for i in range((len(r) + 3) // 4):
            a, b, c, d = _find(rows, _four(i, len(r)))
            ra, rb, rc, rd = _pick(r, i)
            out[0] += (ra + rb + rc + rd) * (first == 0)
            if h is not None and squares is not None:
                ha, hb, hc, hd = _pick(h, i)
                squares[0] += (ha + hb + hc + hd) * (first == 0)
            for j in columns:
                mid, to = center[j], j + np.uintp(1)
                xa, xb, xc, xd = X[a, j] - mid, X[b, j] - mid, X[c, j] - mid, X[d, j] - mid
                out[to] += xa * ra + xb * rb + xc * rc + xd * rd
                if h is not None and squares is not None:
                    squares[to] += xa * xa * ha + xb * xb * hb + xc * xc * hc + xd * xd * hd


@kernel
def times_many(X: np.ndarray, rows: np.ndarray, center: np.ndarray, coef: np.ndarray, z: np.ndarray) -> None:
    """`coef` has a row for each class. Two classes at a time fill the registers; BLAS wants far more."""
    for i in range((len(z) + 3) // 4):
        to = _four(i, len(z))
        a, b, c, d = _find(rows, to)
        for k in range(0, len(coef), 2):
            m = min(k + 1, len(coef) - 1)
            ka = kb = kc = kd = ma = mb = mc = md = 0.0
            for j in range(len(center)):
                mid, one, other = center[j], coef[k, j + 1], coef[m, j + 1]
                xa, xb, xc, xd = X[a, j] - mid, X[b, j] - mid, X[c, j] - mid, X[d, j] - mid
                ka, kb, kc, kd = ka + xa * one, kb + xb * one, kc + xc * one, kd + xd * one
                ma, mb, mc, md = ma + xa * other, mb + xb * other, mc + xc * other, md + xd * other
            one, two = coef[k, 0], coef[m, 0]
            z[to[0], k], z[to[1], k], z[to[2], k], z[to[3], k] = ka + one, kb + one, kc + one, kd + one
            z[to[0], m], z[to[1], m], z[to[2], m], z[to[3], m] = ma + two, mb + two, mc + two, md + two


@kernel
def add_transposed_many(
    X: np.ndarray, rows: np.ndarray, center: np.ndarray, r: np.ndarray, out: np.ndarray
) -> None:
    """`out` has a row for each class, and a spare one if their number is odd."""
    for k in range(r.shape[1]):
        for i in range(len(r)):
            out[k, 0] += r[i, k]
    for first in range(0, len(center), _PANEL):
        columns = range(np.uintp(first), np.uintp(min(first + _PANEL, len(center))))
        for i in range((len(r) + 3) // 4):
            a, b, c, d = _find(rows, _four(i, len(r)))
            for k in range(0, len(out), 2):
                ka, kb, kc, kd = _pick(r[:, k], i)
                ma, mb, mc, md = _pick(r[:, min(k + 1, r.shape[1] - 1)], i)
                one, other = out[k, 1:], out[k + 1, 1:]
                for j in columns:
                    mid = center[j]
                    xa, xb, xc, xd = X[a, j] - mid, X[b, j] - mid, X[c, j] - mid, X[d, j] - mid
                    one[j] += xa * ka + xb * kb + xc * kc + xd * kd
                    other[j] += xa * ma + xb * mb + xc * mc + xd * md


@kernel
def load(X: np.ndarray, rows: np.ndarray, center: np.ndarray, h: np.ndarray | None, tile: np.ndarray) -> None:
    """Write the rows to `tile`, each times the root of its `h`, as floats that BLAS can multiply."""
    for i in range(len(tile)):
        row = np.uintp(rows[i] if len(rows) else i)
        root = 1.0 if h is None else math.sqrt(h[i])
        tile[i, 0] = root
        for j in range(len(center)):
            tile[i, j + 1] = (X[row, j] - center[j]) * root


@kernel
def add_strip_gram(strip: np.ndarray, h: np.ndarray, out: np.ndarray) -> None:
    """Half a Gram matrix of few columns, where BLAS is slow. `strip` has a row for each, and three spare."""
    size = len(out)
    for start in range(0, len(h), _RUN):
        run = range(np.uintp(start), np.uintp(min(start + _RUN, len(h))))
        for a in range(size):
            for b in range(a, size, 4):
                first = second = third = fourth = 0.0
                top, left = np.uintp(a), np.uintp(b)
                for i in run:
                    x = strip[top, i] * h[i]
                    first += x * strip[left, i]
                    second += x * strip[left + np.uintp(1), i]
                    third += x * strip[left + np.uintp(2), i]
                    fourth += x * strip[left + np.uintp(3), i]
                sums = (0.5 * first if a == b else first, second, third, fourth)
                for k in range(min(4, size - b)):
                    out[a, b + k] += sums[k]


@kernel
def add_half_gram(
    X: np.ndarray, rows: np.ndarray, center: np.ndarray, h: np.ndarray, strip: np.ndarray, out: np.ndarray
) -> None:
    """`add_strip_gram`, a run of rows at a time. Row 0 of `strip` holds ones."""
    for start in range(0, len(h), strip.shape[1]):
        run = h[start : start + strip.shape[1]]
        for i in range(len(run)):
            row = np.uintp(rows[start + i] if len(rows) else start + i)
            for j in range(len(center)):
                strip[j + 1, i] = X[row, j] - center[j]
        add_strip_gram(strip, run, out)


@kernel
def gather(X: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in range((len(out) + 3) // 4):
        to = _four(i, len(out))
        a, b, c, d = _find(rows, to)
        for k in range(len(columns)):
            j = np.uintp(columns[k])
            out[to[0], k], out[to[1], k], out[to[2], k], out[to[3], k] = X[a, j], X[b, j], X[c, j], X[d, j]


@kernel
def add_by_group(
    tile: np.ndarray, at: np.ndarray, r: np.ndarray, groups: np.ndarray, out: np.ndarray
) -> None:
    """Add each row of `tile`, times its `r`, to the places `at` of its group's row."""
    for i in range(len(r)):
        for j in range(len(at)):
            out[np.uintp(groups[i]), np.uintp(at[j])] += tile[i, j] * r[i]


@kernel
def transpose(
    X: np.ndarray,
    rows: np.ndarray,
    center: np.ndarray,
    columns: np.ndarray,
    start: int,
    stop: int,
    strip: np.ndarray,
) -> None:
    """Write each of the `columns` to a row of `strip`, between `start` and `stop`, a cache line at a time."""
    for first in range(start, stop, 8):
        run = range(np.uintp(first), np.uintp(min(first + 8, stop)))
        for k in range(len(columns)):
            j = np.uintp(columns[k])
            for i in run:
                strip[k, i] = X[np.uintp(rows[i]) if len(rows) else i, j] - center[j]

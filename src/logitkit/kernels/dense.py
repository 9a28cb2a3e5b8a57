"""Products with [1, X - center] for a row-major X of any numeric type.

Rows are taken four at a time, one from each quarter of the block: four streams of reads keep
memory twice as busy as one. X may be wider than `center`; its further columns are never read.
"""

import math

import numpy as np

from logitkit.kernels.jit import helper, kernel


@helper
def _four_rows(i: int, rows: int) -> tuple[np.uintp, np.uintp, np.uintp, np.uintp]:
    """Row i of each quarter. Past the end, the last row stands in."""
    step, last = (rows + 3) // 4, rows - 1
    b, c, d = min(i + step, last), min(i + 2 * step, last), min(i + 3 * step, last)
    return np.uintp(i), np.uintp(b), np.uintp(c), np.uintp(d)


@helper
def _four_values(values: np.ndarray, i: int) -> tuple[float, float, float, float]:
    """Entry i of each quarter, and zero past the end."""
    rows = len(values)
    step = (rows + 3) // 4
    b = values[i + step] if i + step < rows else 0.0
    c = values[i + 2 * step] if i + 2 * step < rows else 0.0
    d = values[i + 3 * step] if i + 3 * step < rows else 0.0
    return values[i], b, c, d


@kernel
def times(X: np.ndarray, center: np.ndarray, coef: np.ndarray, z: np.ndarray) -> None:
    for i in range((len(X) + 3) // 4):
        a, b, c, d = _four_rows(i, len(X))
        za = zb = zc = zd = 0.0
        for j in range(len(center)):
            mid, slope = center[j], coef[j + 1]
            za += (X[a, j] - mid) * slope
            zb += (X[b, j] - mid) * slope
            zc += (X[c, j] - mid) * slope
            zd += (X[d, j] - mid) * slope
        z[a], z[b], z[c], z[d] = za + coef[0], zb + coef[0], zc + coef[0], zd + coef[0]


@kernel
def add_transposed(
    X: np.ndarray,
    center: np.ndarray,
    r: np.ndarray,
    out: np.ndarray,
    h: np.ndarray | None,
    squares: np.ndarray | None,
) -> None:
    """Add X'r to `out` and, in the same sweep if asked, the diagonal of X'hX to `squares`."""
    for i in range((len(X) + 3) // 4):
        a, b, c, d = _four_rows(i, len(X))
        ra, rb, rc, rd = _four_values(r, i)
        out[0] += ra + rb + rc + rd
        if h is not None and squares is not None:
            ha, hb, hc, hd = _four_values(h, i)
            squares[0] += ha + hb + hc + hd
        for j in range(len(center)):
            mid = center[j]
            xa, xb, xc, xd = X[a, j] - mid, X[b, j] - mid, X[c, j] - mid, X[d, j] - mid
            out[j + 1] += xa * ra + xb * rb + xc * rc + xd * rd
            if h is not None and squares is not None:
                squares[j + 1] += xa * xa * ha + xb * xb * hb + xc * xc * hc + xd * xd * hd


@kernel
def load(X: np.ndarray, center: np.ndarray, h: np.ndarray | None, tile: np.ndarray) -> None:
    """Write the rows to `tile`, each times the root of its `h`, as floats that BLAS can multiply."""
    for i in range((len(X) + 3) // 4):
        for row in _four_rows(i, len(X)):
            root = 1.0 if h is None else math.sqrt(h[row])
            tile[row, 0] = root
            for j in range(len(center)):
                tile[row, j + 1] = (X[row, j] - center[j]) * root

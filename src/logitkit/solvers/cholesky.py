"""Factorising a Hessian, whether or not it has full rank."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

_PANEL = 64


class Cholesky:
    """H = U'U. Where rounding has left H singular, its diagonal is raised just enough to mend that."""

    def __init__(self, hessian: np.ndarray) -> None:
        self.diagonal = hessian.diagonal()
        upper = _factorise(hessian)
        self.damped, damping = upper is None, 1e-14
        while upper is None:
            raised = hessian.copy() if damping < 1e3 else np.zeros_like(hessian)
            np.fill_diagonal(raised, np.where(self.diagonal > 0, self.diagonal * (1 + damping), 1.0))
            upper, damping = _factorise(raised), 100 * damping
        self.upper: np.ndarray = upper

    def solve(self, b: np.ndarray) -> np.ndarray:
        if len(b) < _PANEL:
            return lapack.dpotrs(self.upper, b)[0] if len(b) else b  # LAPACK refuses an empty system
        half = lapack.dtrtrs(self.upper, b, False, 1)[0]  # on vectors, twice as fast as `dpotrs`
        return lapack.dtrtrs(self.upper, half)[0]

    def inverse(self) -> np.ndarray:
        triangle = np.triu(lapack.dpotri(self.upper)[0])
        return triangle + np.triu(triangle, 1).T

    @property
    def pivots(self) -> np.ndarray:
        """Each parameter's curvature once the earlier ones have adjusted to it."""
        return self.upper.diagonal() ** 2

    def independent(self, share: float) -> bool:
        """Whether every parameter keeps this share of its curvature."""
        return not self.damped and bool((self.pivots > share * self.diagonal).all())


def _factorise(hessian: np.ndarray) -> np.ndarray | None:
    if len(hessian) < _PANEL:  # SciPy's call is the lighter, but only NumPy's lets other threads run
        upper, failed = lapack.dpotrf(hessian.T, False, False)
        return None if failed else upper
    try:
        return np.linalg.cholesky(hessian.T).T
    except np.linalg.LinAlgError:
        return None


def dependent_columns(gram: np.ndarray, share: float, trusted: np.ndarray | None = None) -> np.ndarray:
    """Which columns keep less than `share` of their square once earlier independent ones are taken out.

    This is a Cholesky factorisation in the columns' own order that skips such columns, unless `trusted`.
    """
    size = len(gram)
    lower = np.zeros_like(gram)
    dependent = np.zeros(size, bool)
    floor = share * gram.diagonal() * (1 if trusted is None else ~trusted)
    for start in range(0, size, _PANEL):
        stop = min(start + _PANEL, size)
        panel = gram[start:, start:stop] - lower[start:, :start] @ lower[start:stop, :start].T
        square = lower[start:stop, start:stop]
        for j in range(stop - start):
            column = panel[j : stop - start, j] - square[j:, :j] @ square[j, :j]
            if column[0] > floor[start + j]:
                square[j:, j] = column / np.sqrt(column[0])
            else:
                dependent[start + j] = True
        kept = np.flatnonzero(~dependent[start:stop])
        if stop < size and len(kept):
            below = solve_triangular(square[np.ix_(kept, kept)], panel[stop - start :, kept].T, lower=True)
            lower[stop:, start + kept] = below.T
    return dependent

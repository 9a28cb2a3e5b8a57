"""A fit's coefficients as inference needs them: for centred columns, with what the rows leave open."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from logitkit.engine import Solution, linear_predictor
from logitkit.engine.paired.peak import PairedPeak
from logitkit.matrix import Matrix

_LEVEL = 1e-7  # of a direction's size: less is rounding
_COLLAPSED = 1e-9  # of the model's own variance: a sandwich that gives less has seen no spread


@dataclass(frozen=True)
class Estimates:
    """Flat vectors and the covariance follow `coef.ravel()`. A penalised fit has no covariance."""

    coef: np.ndarray
    center: np.ndarray
    covariance: np.ndarray | None = None  # finite, and right for whatever the rows determine
    probe: np.ndarray | None = None  # a direction that moves whatever they do not
    scale: np.ndarray | None = None  # of each column
    floor: np.ndarray | None = None  # for a sandwich, a covariance whose variances are mere rounding

    @classmethod
    def of(cls, solution: Solution, dropped: np.ndarray, intercept: bool) -> "Estimates":
        """The `dropped` columns count as no part of the model. Other aliased ones leave something open."""
        if (peak := solution.peak) is None or solution.covariance is None:
            return cls(solution.coef, np.zeros(len(solution.coef) - 1))
        is_open = solution.infinite.any() or (solution.aliased[: len(dropped)] & ~dropped).any()
        held = np.append(not intercept, dropped[1:])
        probe = peak.open_direction(held) if is_open else None
        data, covariance, own = peak.data, peak.centered(solution.covariance), peak.centered()
        floor = None if np.array_equal(covariance, own) else _COLLAPSED * data.unit * own
        return cls(peak.coef, data.center, covariance, probe, data.scale, floor)

    @cached_property
    def rounding(self) -> float:
        """The most that the probe moves a row which it leaves alone."""
        assert self.probe is not None and self.scale is not None
        return _LEVEL * float((self.scale @ np.abs(self.probe)).sum())

    def variance(self, gradient: np.ndarray) -> float:
        """By the delta method."""
        flat = gradient.ravel()
        variance = np.nan if self.covariance is None else float(flat @ self.covariance @ flat)
        return variance if self.floor is None or variance > flat @ self.floor @ flat else np.nan

    def determines(self, weights: np.ndarray) -> bool:
        """Whether the rows fix this weighted sum of the coefficients."""
        if self.probe is None:
            return True
        parts = weights.ravel() * self.probe.ravel()
        assert self.scale is not None
        floor = 1e-3 * self.rounding * np.abs(weights.T / self.scale).max()
        return bool(abs(parts.sum()) <= _LEVEL * np.abs(parts).sum() + floor)

    def chi_square(self, hypotheses: np.ndarray) -> float:
        """Wald's statistic for the rows of `hypotheses` all giving zero. NaN where there is no such test."""
        if not len(hypotheses):
            return 0.0
        assert self.covariance is not None
        covariance = hypotheses @ self.covariance @ hypotheses.T
        determined = all(self.determines(row.reshape(self.coef.shape)) for row in hypotheses)
        if not (determined and all(self.variance(row) > 0 for row in hypotheses)):
            return np.nan
        errors = np.sqrt(covariance.diagonal())
        values, axes = np.linalg.eigh(covariance / errors / errors[:, None])
        if values[0] < 1e-12 * values[-1]:  # as with fewer clusters than hypotheses
            return np.nan
        return float(((hypotheses @ self.coef.ravel() / errors) @ axes) ** 2 @ (1 / values))

    def fitting(self, X: Matrix) -> "Estimates":
        """The same estimates about a centre that X can take: it centres only columns stored in full."""
        center, full = np.zeros(len(self.center)), X.numbers(np.arange(min(X.shape[0], 1)))[0]
        center[full] = self.center[full]
        if not (shift := center - self.center).any():
            return self

        def moved(values: np.ndarray) -> np.ndarray:
            rows = values.reshape(len(self.coef), -1).copy()
            rows[0] += shift @ rows[1:]
            return rows.reshape(values.shape)

        covariance = None if self.covariance is None else moved(moved(self.covariance).T)
        probe = None if self.probe is None else moved(self.probe)
        floor = None if self.floor is None else moved(moved(self.floor).T)
        return Estimates(moved(self.coef), center, covariance, probe, self.scale, floor)


class OrdinalEstimates(Estimates):
    """A column of coefficients for being over each cut: its own intercept, and the slopes that all share.

    The covariance follows the intercepts, and then the slopes once.
    """

    @classmethod
    def of(cls, solution: Solution, dropped: np.ndarray, intercept: bool = False) -> "OrdinalEstimates":
        peak, slopes = solution.peak, Estimates.of(solution, dropped, False)
        assert isinstance(peak, PairedPeak) and solution.covariance is not None
        cuts, width = len(solution.coef) - len(slopes.coef), len(slopes.center)
        each = [replace(peak, reported=_signed(peak)[[j, *range(cuts, cuts + width)]]) for j in range(cuts)]
        coef, probe = np.column_stack([one.coef for one in each]), None
        if slopes.probe is not None:
            probe = np.column_stack([one.open_direction(np.append(True, dropped[1:])) for one in each])
        covariance = cls.centered(peak, solution.covariance)
        floor = None if slopes.floor is None else _COLLAPSED * peak.data.unit * cls.centered(peak)
        return cls(coef, slopes.center, covariance, probe, slopes.scale, floor)

    @staticmethod
    def centered(peak: PairedPeak, reported: np.ndarray | None = None) -> np.ndarray:
        """What `peak.centered` gives, with the intercepts too."""
        free = _signed(peak)[:, peak.summit.objective.free]
        return free @ peak.free_covariance(reported) @ free.T

    def variance(self, gradient: np.ndarray) -> float:
        return super().variance(np.append(gradient[0], gradient[1:].sum(axis=1)))

    def exclusions(self, peak: PairedPeak, X: Matrix) -> np.ndarray:
        """For each row and cut, the huge offset that puts it on the side that separation does, or zero."""
        cuts, theta = self.coef.shape[1], peak.summit.theta
        push = np.append(0.0, theta[cuts:] - self.coef[1:, 0])
        moves = linear_predictor(X.centered(self.center), push)[:, None] - theta[:cuts] - self.coef[0]
        return np.where(np.abs(moves) > 1e-6, np.copysign(1e12, moves), 0.0)


def _signed(peak: PairedPeak) -> np.ndarray:
    """Takes the thresholds and slopes to intercepts and slopes."""
    width = len(peak.data.center)
    return np.diag(np.repeat([-1.0, 1.0], [len(peak.summit.theta) - width, width]))


class Limits:
    """Where rows end up as the infinite estimates grow without bound.

    A row that the probe moves just as it moves a training row has the same outcomes ruled out.
    Of any other row that it moves, the fit says nothing certain.
    """

    def __init__(self, estimates: Estimates, X: Matrix, offsets: np.ndarray) -> None:
        """`offsets` rule out outcomes for the training rows, X."""
        assert estimates.probe is not None
        self.rounding = estimates.rounding
        self._mix = np.random.default_rng(0).uniform(1, 2, estimates.coef.shape[1:])
        keys = self.keys(linear_predictor(X.centered(estimates.center), estimates.probe))
        moved = np.flatnonzero(keys)
        self._keys, first = np.unique(np.append(0.0, keys[moved]), return_index=True)
        self._offsets = np.concatenate([np.zeros_like(offsets[:1]), offsets[moved]])[first]

    def keys(self, moves: np.ndarray) -> np.ndarray:
        """One number for how the probe moves each row: zero if it does not."""
        keys = moves if moves.ndim == 1 else moves @ self._mix
        return np.where(np.abs(keys) > self.rounding, keys, 0.0)

    def offsets(self, keys: np.ndarray) -> np.ndarray:
        """What takes each row's scores to their limit, or NaN."""
        places = self._keys.searchsorted(keys - self.rounding).clip(max=len(self._keys) - 1)
        offsets = self._offsets[places]
        offsets[~(np.abs(self._keys[places] - keys) <= self.rounding)] = np.nan
        return offsets


def score_covariances(X: Matrix, covariance: np.ndarray) -> np.ndarray:
    """For each row, the covariance of its scores: one score for two classes, else one for each."""
    size = X.shape[1] + 1
    outputs = len(covariance) // size
    blocks, forms = covariance.reshape(size, outputs, size, outputs), np.zeros((X.shape[0], outputs, outputs))
    for a, b in combinations_with_replacement(range(outputs), 2):
        if (block := blocks[:, a, :, b]).any():
            forms[:, a, b] = forms[:, b, a] = X.quadratic_forms((block + block.T) / 2)
    return forms


def row_blocks(X: Matrix) -> list[tuple[slice, Matrix]]:
    """Views small enough that work on each needs little memory."""
    rows, step = X.shape[0], X.block_rows
    return [(slice(a, a + step), X.rows(a, min(a + step, rows))) for a in range(0, rows, step)]

"""What `Peak` answers, for ordinal and conditional fits."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.paired.objective import Summit
from logitkit.errors import OptionError
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Cholesky, profile_end
from logitkit.sources import Rows

_GROUP_SUMS = 2**24  # held at once


@dataclass
class PairedPeak:
    """Results follow the solution's coefficients, with NaN where no estimate is finite."""

    data: Data
    rows: Rows
    summit: Summit
    reported: np.ndarray  # takes the family's parameters to the coefficients
    unknown: np.ndarray
    _origins: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # of reported covariances

    def covariance(self) -> np.ndarray:
        return self._report(self._inverse)

    def robust(self, kind: str, rows_are_counts: bool = True) -> np.ndarray:
        """HC0 or HC1. If `rows_are_counts`, a row of weight w stands for w independent rows."""
        weights = self.rows.weights
        copies = weights if rows_are_counts and weights is not None else np.ones(len(self.rows))
        factor = copies.sum() / max(copies.sum() - len(self._inverse), 1e-300) if kind == "HC1" else 1.0
        return self._sandwich(np.arange(len(copies)), factor / copies)

    def clustered(self, count: int) -> np.ndarray:
        assert self.rows.groups is not None
        return self._sandwich(self.rows.groups.astype(np.intp), np.full(count, count / (count - 1)))

    def profile(self, level: float, wanted: np.ndarray | None = None) -> np.ndarray:
        """Low and high ends, as two rows, for the coefficients at the `wanted` places or for all."""
        rise = NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2
        objective, best = self.summit.objective, self.summit.result.point
        places = np.arange(len(self.unknown)) if wanted is None else np.arange(len(self.unknown))[wanted]
        ends = np.full((2, len(places)), np.nan)
        with serial_blas, np.errstate(all="ignore"):
            for k in np.flatnonzero(~self.unknown[places]):
                c = self.reported[places[k]]
                free = c[objective.free]
                held = c @ objective.full(best.theta) - free @ best.theta
                for end, sign in enumerate((-1, 1) if free.any() else ()):
                    ends[end, k] = held + sign * profile_end(
                        objective, best, self._inverse, sign * free, rise
                    )
        return ends

    @property
    def coef(self) -> np.ndarray:
        """A zero and the slopes, not pushed along any separating direction."""
        return self._slopes @ self.summit.objective.full(self.summit.result.theta)

    def centered(self, reported: np.ndarray | None = None) -> np.ndarray:
        """The covariance of `coef` behind one that was reported; by default the model's own."""
        found = (origin for shown, origin in self._origins if shown is reported)
        free = self._slopes[:, self.summit.objective.free]
        return free @ (self._inverse if reported is None else next(found)) @ free.T

    def open_direction(self, dropped: np.ndarray) -> np.ndarray:
        """One that moves all slopes that the rows leave undetermined, with the `dropped` held at zero."""
        objective, size = self.summit.objective, len(self._slopes)
        with np.errstate(all="ignore"):
            hessian = objective.family.sums(objective.full(self.summit.result.theta), True)[2]
        assert hessian is not None
        direction = np.random.default_rng(0).uniform(1, 2, len(hessian))
        direction[len(hessian) - size + 1 :] *= ~dropped[1:size] / self.data.scale[1:]
        direction[objective.free] = 0.0
        direction[objective.free] = -self._inverse @ (hessian @ direction)[objective.free]
        return self._slopes @ direction

    def exclusions(self) -> np.ndarray:
        raise OptionError("Ordinal and conditional fits have no residuals or marginal effects.")

    @property
    def _slopes(self) -> np.ndarray:
        return self.reported[: len(self.data.center) + 1]

    @cached_property
    def _inverse(self) -> np.ndarray:
        hessian = self.summit.result.point.hessian
        assert hessian is not None
        return Cholesky(hessian).inverse() if len(hessian) else hessian

    def _sandwich(self, groups: np.ndarray, factors: np.ndarray) -> np.ndarray:
        objective, meat = self.summit.objective, np.zeros_like(self._inverse)
        theta = objective.full(self.summit.result.theta)
        step = max(_GROUP_SUMS // (len(theta) + 1), 1)
        with serial_blas, np.errstate(all="ignore"):
            for first in range(0, len(factors), step):
                some = factors[first : first + step]
                local = np.where(groups < first + step, groups - first, -1)
                scores = objective.family.scores(theta, local, len(some))[:, objective.free]
                meat += (scores.T * some) @ scores
        return self._report(self._inverse @ meat @ self._inverse)

    def _report(self, covariance: np.ndarray) -> np.ndarray:
        free = self.reported[:, self.summit.objective.free]
        full = free @ covariance @ free.T
        full[self.unknown] = full[:, self.unknown] = np.nan
        self._origins.append((full, covariance))
        return full

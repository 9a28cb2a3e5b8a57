"""What `Peak` answers, for ordinal and conditional fits."""

from dataclasses import dataclass

import numpy as np

from logitkit.engine.paired.objective import Summit
from logitkit.engine.peak import BasePeak, turns
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Objective, Point
from logitkit.sources import Rows


@dataclass
class PairedPeak(BasePeak):
    rows: Rows
    summit: Summit
    reported: np.ndarray  # takes the family's parameters to the coefficients
    unknown: np.ndarray

    def robust(self, kind: str, rows_are_counts: bool = True) -> np.ndarray:
        """HC0 or HC1 only."""
        weights = self.rows.weights
        copies = weights if rows_are_counts and weights is not None else np.ones(len(self.rows))
        factor = copies.sum() / max(copies.sum() - len(self._inverse), 1e-300) if kind == "HC1" else 1.0
        return self._sandwich(self._meat(np.arange(len(copies)), factor / copies))

    def clustered(self, count: int) -> np.ndarray:
        assert self.rows.groups is not None
        factors = np.full(count, count / (count - 1))
        return self._sandwich(self._meat(self.rows.groups.astype(np.intp), factors))

    @property
    def coef(self) -> np.ndarray:
        """A zero and the slopes, not pushed along any separating direction."""
        return self._slopes @ self.summit.objective.full(self.summit.result.theta)

    def open_direction(self, dropped: np.ndarray) -> np.ndarray:
        objective, size = self.summit.objective, len(self._slopes)
        with np.errstate(all="ignore"):
            hessian = objective.family.sums(objective.full(self.summit.result.theta), True)[2]
        assert hessian is not None
        direction = np.random.default_rng(0).uniform(1, 2, len(hessian))
        direction[len(hessian) - size + 1 :] *= ~dropped[1:size] / self.data.scale[1:]
        direction[objective.free] = 0.0
        direction[objective.free] = -self._inverse @ (hessian @ direction)[objective.free]
        return self._slopes @ direction

    @property
    def _slopes(self) -> np.ndarray:
        return self.reported[: len(self.data.center) + 1]

    @property
    def _optimum(self) -> tuple[Objective, Point]:
        return self.summit.objective, self.summit.result.point

    @property
    def _places(self) -> np.ndarray:
        return np.arange(len(self.unknown))

    def _coefficient(self, place: int) -> tuple[np.ndarray, float] | None:
        if self.unknown[place]:
            return None
        objective, weights = self.summit.objective, self.reported[place]
        return weights[objective.free], float(weights @ objective.full(self.summit.result.point.theta))

    def _meat(self, groups: np.ndarray, factors: np.ndarray) -> np.ndarray:
        objective, meat = self.summit.objective, np.zeros_like(self._inverse)
        theta = objective.full(self.summit.result.theta)
        with serial_blas, np.errstate(all="ignore"):
            for turn in turns(len(factors), len(theta) + 1):
                local = np.where(groups < turn.stop, groups - turn.start, -1)
                scores = objective.family.scores(theta, local, len(turn))[:, objective.free]
                meat += (scores.T * factors[turn.start : turn.stop]) @ scores
        return meat

    def _spread(self, covariance: np.ndarray) -> np.ndarray:
        free = self._slopes[:, self.summit.objective.free]
        return free @ covariance @ free.T

    def _shown(self, covariance: np.ndarray) -> np.ndarray:
        free = self.reported[:, self.summit.objective.free]
        full = free @ covariance @ free.T
        full[self.unknown] = full[:, self.unknown] = np.nan
        return full

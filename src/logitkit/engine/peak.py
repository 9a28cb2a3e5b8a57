"""What can be asked of any unpenalised fit afterwards. Each kind of fit supplies its own algebra."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np

from logitkit.engine.data import Data
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Cholesky, Objective, Point, profile_end

_GROUP_SUMS = 2**24  # held at once; more groups are summed in turns


@dataclass
class BasePeak(ABC):
    """Results follow `Solution.covariance`, with NaN where no estimate is finite."""

    data: Data
    _origins: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list, init=False)

    def covariance(self) -> np.ndarray:
        return self._report(self._inverse)

    def free_covariance(self, reported: np.ndarray | None = None) -> np.ndarray:
        """That of the free parameters, behind one that was reported; by default the model's own."""
        found = (origin for shown, origin in self._origins if shown is reported)
        return self._inverse if reported is None else next(found)

    def centered(self, reported: np.ndarray | None = None) -> np.ndarray:
        """Likewise for the flat `coef`. It has no NaN, so it serves for finite sums of infinite estimates."""
        return self._spread(self.free_covariance(reported))

    def profile(self, level: float, wanted: np.ndarray | None = None) -> np.ndarray:
        """Low and high ends, as two rows, for the coefficients at the `wanted` places or for all."""
        rise = NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2
        objective, best = self._optimum
        places = self._places if wanted is None else self._places[wanted]
        ends = np.full((2, len(places)), np.nan)
        with serial_blas, np.errstate(all="ignore"):
            for k, place in enumerate(places.tolist()):
                if (line := self._coefficient(place)) and line[0].any():
                    free, estimate = line
                    for end, sign in enumerate((-1, 1)):
                        found = profile_end(objective, best, self._inverse, sign * free, rise)
                        ends[end, k] = estimate - free @ best.theta + sign * found
        return ends

    @property
    @abstractmethod
    def coef(self) -> np.ndarray:
        """For the centred columns, and not pushed along any separating direction."""

    @abstractmethod
    def robust(self, kind: str, rows_are_counts: bool = True) -> np.ndarray:
        """The sandwich of that kind. If `rows_are_counts`, a row of weight w stands for w separate rows."""

    @abstractmethod
    def clustered(self, count: int) -> np.ndarray:
        """The sandwich over the rows' `groups`, numbered from 0 up to `count`, times count / (count - 1)."""

    @abstractmethod
    def open_direction(self, dropped: np.ndarray) -> np.ndarray:
        """One that moves all that the rows leave undetermined, with the `dropped` columns held at zero."""

    @property
    @abstractmethod
    def _optimum(self) -> tuple[Objective, Point]:
        """What was minimised, and where."""

    @property
    @abstractmethod
    def _places(self) -> np.ndarray:
        """Of the coefficients, in the order of results."""

    @abstractmethod
    def _coefficient(self, place: int) -> tuple[np.ndarray, float] | None:
        """Its weights on the free parameters, and its estimate. None if that is not finite."""

    @abstractmethod
    def _spread(self, covariance: np.ndarray) -> np.ndarray:
        """From the free parameters to `coef`."""

    @abstractmethod
    def _shown(self, covariance: np.ndarray) -> np.ndarray:
        """From the free parameters to the solution's coefficients."""

    @cached_property
    def _inverse(self) -> np.ndarray:
        hessian = self._optimum[1].hessian
        assert hessian is not None
        return Cholesky(hessian).inverse() if len(hessian) else hessian

    def _sandwich(self, meat: np.ndarray) -> np.ndarray:
        return self._report(self._inverse @ meat @ self._inverse)

    def _report(self, covariance: np.ndarray) -> np.ndarray:
        shown = self._shown(covariance)
        self._origins.append((shown, covariance))
        return shown


def turns(count: int, width: int) -> Iterator[range]:
    """Runs of `count` groups, each few enough to hold `width` sums a group."""
    step = max(_GROUP_SUMS // max(width, 1), 1)
    return (range(first, min(first + step, count)) for first in range(0, count, step))

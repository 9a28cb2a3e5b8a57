"""Rows sorted once by score, and all that follows from their order."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitkit.engine import probabilities

# Equal rows can differ in their last bits, since a vectorised product sums a block's tail in another order.
_TIE = 1e-13


class Roc(NamedTuple):
    """From (0, 0) to (1, 1). A row is flagged where its probability reaches the threshold."""

    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray
    threshold: np.ndarray


class PrecisionRecall(NamedTuple):
    """In order of rising recall. Each precision holds back to the recall before it."""

    recall: np.ndarray
    precision: np.ndarray
    threshold: np.ndarray


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct log-odds, highest first, with the weight of the events and of the others at each."""

    z: np.ndarray
    events: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, is_event: np.ndarray, z: np.ndarray, weights: np.ndarray | None) -> "Ranking":
        order = np.argsort(z)[::-1]
        z, events = z[order], is_event[order].astype(np.float64)
        others = 1 - events
        if weights is not None:
            weights = weights[order]
            events *= weights
            others *= weights
        is_first = np.concatenate([[True], z[:-1] - z[1:] > _TIE])
        if is_first.all():
            return cls(z, events, others)
        starts = np.flatnonzero(is_first)
        return cls(z[starts], np.add.reduceat(events, starts), np.add.reduceat(others, starts))

    @cached_property
    def p(self) -> np.ndarray:
        return probabilities(self.z)

    @cached_property
    def flagged(self) -> tuple[np.ndarray, np.ndarray]:
        """The false and the true positives when the first 0, 1, 2, ... scores are flagged."""
        false, true = np.zeros((2, len(self.z) + 1))
        np.cumsum(self.others, out=false[1:])
        np.cumsum(self.events, out=true[1:])
        return false, true

    def confusion(self, thresholds: np.ndarray | float) -> np.ndarray:
        """[[true negatives, false positives], [false negatives, true positives]] for each threshold."""
        count = len(self.z) - np.searchsorted(self.p[::-1], thresholds)
        false, true = self.flagged
        cells = [false[-1] - false[count], false[count], true[-1] - true[count], true[count]]
        return np.stack(cells, axis=-1).reshape(*np.shape(thresholds), 2, 2)

    def cuts(self) -> np.ndarray:
        """One threshold for each way to split the rows, rising, and midway between probabilities."""
        p = self.p[::-1]
        return np.concatenate([[0.0], (p[:-1] + p[1:]) / 2, [1.0]])

    @cached_property
    def roc(self) -> Roc:
        false, true = self.flagged
        with np.errstate(invalid="ignore"):
            return Roc(false / false[-1], true / true[-1], np.concatenate([[np.inf], self.p]))

    @cached_property
    def precision_recall(self) -> PrecisionRecall:
        false, true = self.flagged
        return PrecisionRecall(self.roc.true_positive_rate[1:], true[1:] / (true[1:] + false[1:]), self.p)

    @cached_property
    def auc(self) -> tuple[float, float]:
        """The area under the ROC curve, ties counting half, and DeLong's standard error."""
        others, events = (float(counts[-1]) for counts in self.flagged)
        if not (others and events):
            return math.nan, math.nan
        false, true, _ = self.roc
        beaten, beating = 1 - (false[:-1] + false[1:]) / 2, (true[:-1] + true[1:]) / 2
        area = min(float(self.events @ beaten) / events, 1.0)
        if min(others, events) <= 1:
            return area, math.nan
        variance = self.events @ (beaten - area) ** 2 / (events * (events - 1))
        variance += self.others @ (beating - area) ** 2 / (others * (others - 1))
        return area, math.sqrt(variance)

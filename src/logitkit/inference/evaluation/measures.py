"""Every measure of prediction, under one name."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np

from logitkit.engine import probabilities
from logitkit.errors import OptionError
from logitkit.inference.evaluation.calibration import (
    Calibration,
    ChiSquared,
    grouped,
    hosmer_lemeshow,
    intercept,
    slope,
)
from logitkit.inference.evaluation.costs import CostCurve, Costs
from logitkit.inference.evaluation.ranking import PrecisionRecall, Ranking, Roc
from logitkit.inference.evaluation.wording import describe
from logitkit.inference.plain import strict_json
from logitkit.sources.rows import split_shares

_COMMON = "training n n_dropped classes log_loss brier auc accuracy confusion"
_BINARY = (
    "auc_se auc_ci ks average_precision calibration calibration_intercept calibration_intercept_se "
    "calibration_slope calibration_slope_se hosmer_lemeshow costs threshold cost best_threshold best_cost"
)


def checked_threshold(threshold: Any, classes: int) -> float:
    if classes > 2:
        raise OptionError(f"`threshold` needs two classes, but the model has {classes}.")
    if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise OptionError(f"`threshold` must be a probability from 0 to 1, not {threshold!r}.")
    return float(threshold)


class Evaluation:
    """Measures of prediction, each worked out when first read. One that the rows cannot give is NaN.

    Args:
        labels: Class codes. Of two classes, 1 is the event.
        scores: Finite log-odds, or one column of softmax scores for each of more than two classes.
        weights: A weight of 3 counts as three such rows.

    With more than two classes, the curves, calibration and thresholds are those of `by_class[label]`.
    """

    def __init__(
        self,
        labels: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        classes: Sequence[Any] | None = None,
        costs: Any = None,
        threshold: float | None = None,
        training: bool = False,
        n_dropped: int = 0,
    ) -> None:
        y, z = np.asarray(labels), np.asarray(scores, np.float64)
        if weights is not None and not weights.all():
            kept = weights > 0
            n_dropped += len(y) - int(np.count_nonzero(kept))
            y, z, weights = y[kept], z[kept], weights[kept]
        n = len(y)
        if y.dtype.kind == "f":  # shares of successes
            rows, y, weights = split_shares(y, weights)
            z = z[rows]
        self._y, self._z, self._weights = y.astype(np.intp, copy=False), z, weights
        self.classes = tuple(range(2 if z.ndim == 1 else z.shape[1]) if classes is None else classes)
        self.n, self.n_dropped, self.training = n, n_dropped, training
        self.total_weight = float(len(y) if weights is None else weights.sum())
        if z.ndim == 2 and costs is not None:
            raise OptionError(f"`costs` needs two classes, but the model has {len(self.classes)}.")
        self.costs = Costs.of(costs)
        self.threshold = self.costs.threshold if z.ndim == 1 else math.nan
        if threshold is not None:
            self.threshold = checked_threshold(threshold, len(self.classes))

    @cached_property
    def log_loss(self) -> float:
        """The mean of -log P(the true class), from the scores, so that no probability is clipped."""
        against = self._against
        return self._mean(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))

    @cached_property
    def brier(self) -> float:
        """The mean squared error of P(event); of several classes, summed over them."""
        if self._z.ndim == 2:
            return sum(one.brier for one in self.by_class.values())
        return self._mean(probabilities(self._against) ** 2)

    @cached_property
    def auc(self) -> float:
        """Of several classes, the plain mean over those present of each one's AUC against the rest."""
        if self._z.ndim == 1:
            return self._ranking.auc[0]
        areas = [one.auc for one in self.by_class.values() if not math.isnan(one.auc)]
        return sum(areas) / len(areas) if areas else math.nan

    @property
    def auc_se(self) -> float:
        return self._ranking.auc[1]

    @property
    def auc_ci(self) -> tuple[float, float]:
        """DeLong's 95% interval."""
        margin = NormalDist().inv_cdf(0.975) * self.auc_se
        low, high = np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist()
        return low, high

    @cached_property
    def ks(self) -> float:
        """The widest gap between the two classes' distributions of scores."""
        false, true, _ = self._ranking.roc
        return float(np.abs(true - false).max())

    @cached_property
    def average_precision(self) -> float:
        return float(np.diff(self._ranking.roc.true_positive_rate) @ self.precision_recall.precision)

    @cached_property
    def roc(self) -> Roc:
        return self._ranking.roc

    @property
    def precision_recall(self) -> PrecisionRecall:
        return self._ranking.precision_recall

    @cached_property
    def calibration(self) -> Calibration:
        return grouped(self._ranking, self.n)

    @property
    def hosmer_lemeshow(self) -> ChiSquared:
        return hosmer_lemeshow(self.calibration, self.training)

    @property
    def calibration_intercept(self) -> float:
        """With the slope held at 1. Above 0, the probabilities are too low on the whole."""
        return self._intercept[0]

    @property
    def calibration_intercept_se(self) -> float:
        return self._intercept[1]

    @property
    def calibration_slope(self) -> float:
        """Below 1, the probabilities are too extreme."""
        return self._slope[0]

    @property
    def calibration_slope_se(self) -> float:
        return self._slope[1]

    @cached_property
    def confusion(self) -> np.ndarray:
        """A row for each true class and a column for each predicted one, in the order of `classes`."""
        k, z = len(self.classes), self._z
        predicted = probabilities(z) >= self.threshold if z.ndim == 1 else z.argmax(axis=1)
        return np.bincount(self._y * k + predicted, self._weights, k * k).reshape(k, k)

    def confusion_at(self, thresholds: Any) -> np.ndarray:
        """The confusion matrix at a threshold, or a stack of them at several."""
        return self._ranking.confusion(thresholds)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.total_weight)

    @property
    def cost(self) -> float:
        """The mean cost a row at `threshold`."""
        return float(self.costs.mean(self.confusion_at(self.threshold)))

    @cached_property
    def cost_curve(self) -> CostCurve:
        cuts = self._ranking.cuts()
        return CostCurve(cuts, self.costs.mean(self.confusion_at(cuts)))

    @property
    def best_threshold(self) -> float:
        """The threshold that costs least on these rows; of several, the nearest to the costs' own."""
        cuts, cost = self.cost_curve
        best = cuts[cost <= self.best_cost * (1 + 1e-12)]
        return float(best[np.abs(best - self.costs.threshold).argmin()])

    @property
    def best_cost(self) -> float:
        return float(self.cost_curve.cost.min())

    @cached_property
    def by_class(self) -> dict[Any, "Evaluation"]:
        """Each class against the rest."""
        return {
            label: Evaluation(
                self._y == k, z, self._weights, classes=("the rest", label), training=self.training
            )
            for k, (label, z) in enumerate(zip(self.classes, self._log_odds.T, strict=True))
        }

    def on_grid(self, thresholds: np.ndarray) -> "Evaluation":
        """A copy whose ROC and cost curves, and so its best threshold, keep to thresholds from 0 to 1."""
        matrices = self.confusion_at(thresholds)
        falling = matrices[-2::-1]
        with np.errstate(invalid="ignore"):
            false, true = np.vstack([[0, 0], falling[..., 1] / falling.sum(axis=-1)]).T
        coarse = copy.copy(self)
        coarse.roc = Roc(false, true, np.append(np.inf, thresholds[-2::-1]))
        coarse.cost_curve = CostCurve(thresholds, self.costs.mean(matrices))
        return coarse

    def has_rows_of(self, other: "Evaluation") -> bool:
        """Whether both score the same rows, whatever their order and weights."""
        if self.n != other.n or not np.array_equal(np.bincount(self._y), np.bincount(other._y)):
            return False
        ours, theirs = (np.sort(e._against) for e in (self, other))
        return np.allclose(ours, theirs, rtol=1e-9, atol=1e-9)

    def to_dict(self) -> dict[str, Any]:
        """The measures, but not the curves, as strict JSON data."""
        names = _COMMON if self._z.ndim == 2 else f"{_COMMON} {_BINARY}"
        body = {name: strict_json(getattr(self, name)) for name in names.split()}
        if self._z.ndim == 2:
            body["by_class"] = [one.to_dict() for one in self.by_class.values()]
        return body

    def __repr__(self) -> str:
        return describe(self)

    def _mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self._weights))

    @property
    def _against(self) -> np.ndarray:
        """The log-odds against each row's true class."""
        if self._z.ndim == 2:
            return -self._log_odds[np.arange(self.n), self._y]
        return self._z * (1 - 2 * self._y)

    @cached_property
    def _log_odds(self) -> np.ndarray:
        """Each class's log-odds against the rest."""
        z = self._z
        if z.ndim == 1:
            return np.column_stack([-z, z])
        top = np.arange(self.n), z.argmax(axis=1)
        shifted = z - z[top][:, None]
        shares = np.exp(shifted)
        rest = shares.sum(axis=1, keepdims=True) - shares
        shares[top] = 0  # for the likeliest class that subtraction loses every digit
        rest[top] = np.maximum(shares.sum(axis=1), np.finfo(float).tiny)
        return shifted - np.log(rest)

    @cached_property
    def _ranking(self) -> Ranking:
        if self._z.ndim == 2:
            raise OptionError(
                f"That measure needs two classes, but there are {len(self.classes)}. "
                f"Take one against the rest, as in `by_class[{self.classes[-1]!r}]`."
            )
        return Ranking.of(self._y == 1, self._z, self._weights)

    @cached_property
    def _intercept(self) -> tuple[float, float]:
        return intercept(self._ranking)

    @cached_property
    def _slope(self) -> tuple[float, float]:
        return slope(self._ranking)

"""How well a model fits its training rows."""

import math
from dataclasses import dataclass

import numpy as np

from logitkit.sources import Rows


@dataclass(frozen=True)
class Stats:
    """`n` counts rows, not weights. A penalised fit has no count of parameters, so no AIC or BIC."""

    n: int
    n_dropped: int
    loglik: float
    deviance: float
    null_deviance: float
    aic: float
    bic: float

    @classmethod
    def of(
        cls,
        loss: float,
        null: float,
        parameters: float,
        n: int,
        n_dropped: int,
        rows: Rows,
        trials: np.ndarray | None,
    ) -> "Stats":
        saturated, orderings = (0.0, 0.0) if trials is None else _constants_of_trials(rows, trials)
        loglik = orderings - loss
        return cls(
            n=n,
            n_dropped=n_dropped,
            loglik=loglik,
            deviance=max(2 * (loss - saturated), 0.0),
            null_deviance=max(2 * (null - saturated), 0.0),
            aic=2 * parameters - 2 * loglik,
            bic=math.log(n) * parameters - 2 * loglik,
        )


def _constants_of_trials(rows: Rows, trials: np.ndarray) -> tuple[float, float]:
    """The loss of a model that gives each row its own share, and the log binomial coefficients' sum."""
    from scipy.special import entr, gammaln

    y, weights = rows.y, rows.weights
    assert weights is not None
    orderings = gammaln(trials + 1) - gammaln(trials * y + 1) - gammaln(trials * (1 - y) + 1)
    return float(weights @ (entr(y) + entr(1 - y))), float((weights / np.maximum(trials, 1)) @ orderings)

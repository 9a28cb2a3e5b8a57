"""How well a model fits its training rows."""

import math
from dataclasses import dataclass

import numpy as np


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


def fit_stats(
    loss: float, parameters: float, class_totals: np.ndarray, intercept: bool, n: int, n_dropped: int
) -> Stats:
    """The null model has the intercepts alone or, as in R, equal odds if the model has no intercept."""
    shares = class_totals / class_totals.sum() if intercept else 1 / len(class_totals)
    deviance = 2 * float(loss)
    return Stats(
        n=n,
        n_dropped=n_dropped,
        loglik=-deviance / 2,
        deviance=deviance,
        null_deviance=-2 * float((class_totals * np.log(shares)).sum()),
        aic=deviance + 2 * parameters,
        bic=deviance + math.log(n) * parameters,
    )

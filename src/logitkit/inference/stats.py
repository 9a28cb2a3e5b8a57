"""How well a model fits its training rows."""

import math
from dataclasses import dataclass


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
    loss: float,
    null_loss: float,
    parameters: float,
    n: int,
    n_dropped: int,
    saturated: float = 0.0,
    orderings: float = 0.0,
) -> Stats:
    """Rows of trials have a `saturated` loss that no model can beat, and log binomial coefficients."""
    loglik = orderings - float(loss)
    return Stats(
        n=n,
        n_dropped=n_dropped,
        loglik=loglik,
        deviance=max(2 * (float(loss) - saturated), 0.0),
        null_deviance=max(2 * (null_loss - saturated), 0.0),
        aic=2 * parameters - 2 * loglik,
        bic=math.log(n) * parameters - 2 * loglik,
    )

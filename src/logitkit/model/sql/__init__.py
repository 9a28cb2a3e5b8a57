"""A model's probabilities as SQL expressions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula.design import Design
from logitkit.model.model import Model
from logitkit.model.sql.dialects import Dialect
from logitkit.model.sql.operations import finite
from logitkit.model.sql.terms import term_sum
from logitkit.model.sql.text import Sql, call, case, total

__all__ = ["Dialect", "to_sql"]

# Some databases raise an error where exp() overflows or underflows. Out here the odds are 1e-300 to one.
_EXTREME = 690.0


def to_sql(model: Model, dialect: str = "duckdb") -> str | dict[Any, str]:
    """The event's probability, or with more than two classes an expression for each."""
    db = Dialect.named(dialect)
    model.link(np.zeros(0))  # refuses a model that has no probabilities
    if not np.isfinite(model.coef).all():
        raise OptionError("The model's coefficients are not finite, so it has no SQL. Fit it again.")
    design = model.design or Design.of_numbers([f"x{j}" for j in range(len(model.coef) - 1)])
    offset = "offset" if model.offset is True else model.offset
    if model.offset is True and "offset" in design.columns():
        raise OptionError("The offset has no name, and 'offset' is a predictor. Fit with `offset=` a column.")
    db.check_names([*design.columns(), *([offset] if offset else [])])

    def score(coef: np.ndarray) -> Sql:
        terms = [term_sum(db, design, term, coef[1:][term.start : term.stop]) for term in design.terms]
        return db.double(total([float(coef[0]), *terms, *([db.number(offset)] if offset else [])]))

    with np.errstate(all="ignore"):
        if model.coef.ndim == 2:
            texts = [_softmax(db, score, model.coef, k).text for k in range(len(model.classes))]
        elif model.thresholds is None:
            return _between(db, score(model.coef), 0.0, None).text
        else:
            z, cuts = score(model.coef), [None, *model.thresholds.tolist(), None]
            texts = [_between(db, z, cuts[k], cuts[k + 1]).text for k in range(len(model.classes))]
    return texts[1] if len(texts) == 2 else dict(zip(model.classes, texts, strict=True))


def _odds(db: Dialect, z: Sql) -> Sql:
    """exp(z), within range. Most databases lose a NULL here, so callers test the score first."""
    return call("EXP", db.least(db.greatest(z, -_EXTREME), _EXTREME))


def _softmax(db: Dialect, score: Callable[[np.ndarray], Sql], coef: np.ndarray, k: int) -> Sql:
    # Each rival's lead over the class is itself linear, so no maximum of scores is needed.
    leads = [score(coef[:, j] - coef[:, k]) for j in range(coef.shape[1]) if j != k]
    return case((finite(leads[0]), 1.0 / total([1.0, *[_odds(db, lead) for lead in leads]])))


def _between(db: Dialect, z: Sql, low: float | None, high: float | None) -> Sql:
    """The chance that z plus logistic noise lies between two cuts, in a form in which nothing cancels."""
    gap = np.inf if low is None or high is None else high - low
    under = [] if low is None else [_odds(db, low - z if low else -z)]
    over = [] if high is None else [_odds(db, z - high)]
    return case((finite(z), -np.expm1(-gap).item() / total([1 + np.exp(-gap).item(), *under, *over])))

"""Test some of a fit's columns, or one fit against another, by the method that is valid for it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import Solution
from logitkit.engine.unpenalised.peak import Peak
from logitkit.engine.unpenalised.restricted import least_within
from logitkit.errors import ConvergenceWarning, DataError, OptionError
from logitkit.fitting.prepare import Problem
from logitkit.fitting.solving import refit
from logitkit.formula.levels import listing, positions
from logitkit.inference.estimates import Estimates
from logitkit.inference.nesting import embedding

if TYPE_CHECKING:
    import pandas as pd

Test = tuple[int, float]  # degrees of freedom, and a chi-squared statistic
_SAME_ROWS = (
    "Drop the rows with a missing value in any column of the bigger model, then fit both on the rest."
)


class Tester:
    """Sandwich errors say that the likelihood is wrong, and so its ratios. Those fits get Wald tests."""

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self._problem, self._solution = problem, solution
        self._fits = {frozenset[int](): solution}
        self._losses = {frozenset[int](): (int(solution.rank), solution.loss)}

    def without(self, tested: frozenset[int], absent: frozenset[int] = frozenset()) -> Test:
        """Test the columns `tested` in the model that lacks the columns `absent`."""
        if self._problem.errors:
            (df, statistic), (fewer, less) = self._wald(tested | absent), self._wald(absent)
            return df - fewer, statistic - less
        if self._problem.firth:
            if absent not in self._fits:
                self._fits[absent] = refit(self._problem, self._kept(absent))
            solution = self._fits[absent]
            kept = np.array([True, *(j not in tested for j in self._kept(absent))])
            places = _estimated(self._problem, solution)
            return self._penalised(solution, np.eye(len(kept))[:, places[kept[places]]])
        (rank, loss), (fewer, worse) = self._loss(absent), self._loss(tested | absent)
        return rank - fewer, 2 * (worse - loss)

    def against(self, problem: Problem, solution: Solution) -> Test:
        """Test a smaller fit of the same rows."""
        big, rows = self._problem, self._problem.rows
        _require_same_rows(problem, big)
        if problem.firth != big.firth or (problem.errors and not big.errors):
            option = "`firth`" if problem.firth != big.firth else "`robust` or `cluster`"
            raise OptionError(f"Only one of the fits has {option}. Fit both in the same way.")
        assert solution.peak and self._solution.peak
        data, outer = self._solution.peak.data, _estimated(big, self._solution)
        span = embedding(
            problem.rows.X.centered(solution.peak.data.center),
            _estimated(problem, solution),
            rows.X.centered(data.center),
            outer,
            np.ones(len(rows)) if rows.weights is None else (rows.weights > 0).astype(np.float64),
        )
        if span is None:
            raise OptionError(
                "The first model is not nested in the second. Give the smaller one first, with each of its "
                "terms in the bigger one and the same rows in the same order. Otherwise compare `stats.aic`."
            )
        if span.shape[1] == len(outer):
            raise OptionError(
                "The two fits are the same model. The second needs a term that the first lacks."
            )
        if big.errors:
            scale = data.scale[outer, None]
            across = np.zeros((len(span), len(outer) - span.shape[1]))
            across[outer] = np.linalg.qr(span[outer] * scale, mode="complete").Q[:, span.shape[1] :] * scale
            return self._chi_square(across)
        if big.firth:
            return self._penalised(self._solution, span)
        return int(self._solution.rank - solution.rank), 2 * (solution.loss - self._solution.loss)

    def table(self, tests: Sequence[Test], index: "pd.Index") -> "pd.DataFrame":
        import pandas as pd
        from scipy.special import chdtrc

        df, statistic = np.array(tests, np.float64).reshape(-1, 2).T
        statistic = np.where(df > 0, statistic.clip(0), np.nan)
        table = pd.DataFrame(
            {"df": df.astype(int), "statistic": statistic, "p_value": chdtrc(df, statistic)}, index
        )
        ratio = "penalised likelihood ratio" if self._problem.firth else "likelihood ratio"
        table.attrs["test"] = "Wald" if self._problem.errors else ratio
        if self._problem.errors:
            table.columns.name = "Wald test"  # so that it is printed
        return table

    def _kept(self, absent: frozenset[int]) -> list[int]:
        return [j for j in range(len(self._problem.names)) if j not in absent]

    def _loss(self, absent: frozenset[int]) -> tuple[int, float]:
        if absent not in self._losses:  # the fits themselves may each hold a copy of the columns
            solution = refit(self._problem, self._kept(absent))
            stopped = any(isinstance(warning, ConvergenceWarning) for warning in solution.warnings)
            self._losses[absent] = int(solution.rank), np.nan if stopped else solution.loss
        return self._losses[absent]

    def _wald(self, columns: frozenset[int]) -> Test:
        aliased = self._solution.aliased[: len(self._problem.names) + 1]  # less any thresholds
        return self._chi_square(np.eye(len(aliased))[:, [j + 1 for j in columns if not aliased[j + 1]]])

    def _chi_square(self, weights: np.ndarray) -> Test:
        """Each column of `weights` gives a hypothesis for every class but the baseline."""
        classes = len(self._problem.classes)
        hypotheses = np.kron(weights.T, np.eye(classes)[1:]) if self._solution.coef.ndim == 2 else weights.T
        return len(hypotheses), self._estimates.chi_square(hypotheses)

    @cached_property
    def _estimates(self) -> Estimates:
        return Estimates.of(self._solution, self._solution.aliased, self._problem.intercept)

    @staticmethod
    def _penalised(solution: Solution, span: np.ndarray) -> Test:
        """Both sides keep the bigger model's penalty, since those of two models are not comparable."""
        assert isinstance(solution.peak, Peak) and solution.penalised_loss is not None
        least = least_within(solution.peak, span)
        return int(solution.rank) - span.shape[1], 2 * (least - solution.penalised_loss)


def _estimated(problem: Problem, solution: Solution) -> np.ndarray:
    aliased = solution.aliased[: len(problem.names) + 1]  # thresholds or strata stand in for an intercept
    return np.flatnonzero(~aliased)[not (problem.intercept or problem.paired) :]


def _require_same_rows(small: Problem, big: Problem) -> None:
    a, b = small.rows, big.rows
    if len(a) != len(b):
        raise DataError(f"The models were fitted on different rows: {len(a):,} and {len(b):,}. {_SAME_ROWS}")
    if small.kept is not None and big.kept is not None and not np.array_equal(small.kept, big.kept):
        row = int(np.setxor1d(small.kept, big.kept)[0])
        raise DataError(f"The models were fitted on different rows: only one used row {row}. {_SAME_ROWS}")
    if small.thresholds != big.thresholds:
        raise OptionError("The models differ in `order`. Fit both with the same, or compare `stats.aic`.")
    if not np.array_equal(np.asarray(small.strata), np.asarray(big.strata)):
        raise OptionError("The models differ in `strata`. Fit both with the same.")
    codes = np.array(positions(small.classes, big.classes))
    # The choice of baseline class changes no likelihood, unless there is an offset.
    recoded = a.y.dtype.kind != "f" and a.offset is None and codes.min() >= 0
    if len(small.classes) != len(big.classes) or not np.array_equal(codes[a.y] if recoded else a.y, b.y):
        outcomes = listing(list(dict.fromkeys([small.outcome, big.outcome])))
        raise DataError(
            f"The outcomes ({outcomes}) differ, so the models were fitted on different rows or labels. "
            "Fit both to one outcome in one table."
        )
    pairs: list[tuple[str, Any, Any, float]] = [
        ("trials", small.trials, big.trials, 1.0),
        ("weights", a.weights, b.weights, 1.0),
        ("offset", a.offset, b.offset, 0.0),
    ]
    for option, first, second, default in pairs:
        if np.any((default if first is None else first) != (default if second is None else second)):
            raise DataError(f"The models differ in `{option}`. Fit both with the same.")

"""The statistical questions that a fit answers."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import Solution, linear_predictor
from logitkit.engine.paired.peak import PairedPeak
from logitkit.engine.unpenalised.peak import Peak
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.hypotheses import Tester
from logitkit.formula.design import Design, Term, Variable
from logitkit.formula.levels import spell
from logitkit.formula.syntax import column
from logitkit.inference import contrasts, rows, wald
from logitkit.inference.collinearity import inflation
from logitkit.inference.effects import FormulaEffects, array_effects
from logitkit.inference.effects.margins import Margins
from logitkit.inference.estimates import Estimates, Limits
from logitkit.inference.plain import some
from logitkit.inference.terms import Group, columns_of, dropped_columns, groups
from logitkit.model import Model
from logitkit.model.inputs import encode_rows
from logitkit.tables import as_table, is_table

if TYPE_CHECKING:
    import pandas as pd


class Questions:
    """The part of `Fit` that tests terms, checks rows and measures effects."""

    model: Model
    _problem: Problem
    _solution: Solution

    def anova(self) -> "pd.DataFrame":
        """`df statistic p_value` for each term, given all others that do not contain it (type II).

        These are likelihood-ratio tests, or Wald tests if the errors are robust or clustered.
        `attrs["test"]` says which.
        """
        tester, terms = self._tester("anova"), self._groups
        wider = [term for term in terms if len(term.variables) > 1]
        tests = [
            tester.without(columns_of([term]), columns_of(t for t in wider if t.variables > term.variables))
            for term in terms
        ]
        return tester.table(tests, _index([term.name for term in terms], "term"))

    def importance(self) -> "pd.DataFrame":
        """The data's columns, ranked by what is lost without every term that reads them.

        `importance` is the test's statistic less its `df`, which is what noise would gain.
        """
        tester, terms = self._tester("importance"), self._groups
        names = list(dict.fromkeys(name for term in terms for name in term.reads))
        tests = [tester.without(columns_of(term for term in terms if name in term.reads)) for name in names]
        table = tester.table(tests, _index(names, "variable"))
        table.insert(0, "importance", table["statistic"] - table["df"])
        return table.sort_values("importance", ascending=False, kind="stable")

    def vif(self) -> "pd.DataFrame":
        """`df gvif gvif_adjusted` for each term. The last is the factor by which its errors are inflated."""
        columns = inflation(self._groups, self._peak("vif").centered(), self._aliased)
        return _frame(columns, _index([term.name for term in self._groups], "term"))

    def diagnostics(self) -> "pd.DataFrame":
        """`fitted link deviance_residual pearson_residual leverage cooks_distance` for each row used.

        The index is the row's position in the data, from 0. Penalised fits lack the last two columns.
        """
        self._refuse_paired("diagnostics")
        problem, peak = self._problem, self._solution.peak
        data = problem.rows.changed(X=problem.rows.X.centered(self._centered.center))
        z = linear_predictor(data.X, self._centered.coef) + (0.0 if data.offset is None else data.offset)
        if isinstance(peak, Peak) and self._solution.infinite.any():
            z += peak.exclusions()
        columns = rows.residuals(data, z)
        if isinstance(peak, Peak):
            columns |= rows.influence(data, z, peak.centered(), self._solution.rank)
        table = _frame(columns, _index(range(len(z)) if problem.kept is None else problem.kept, "row"))
        return table if data.weights is None else table[data.weights > 0]

    def effects(self, level: float = 0.95) -> "pd.DataFrame":
        """Average marginal effects on the probability, with the columns of `table`.

        For a number, the mean derivative; for a factor or boolean, the mean change from the baseline.
        Each goes through every term that reads the column. Penalised fits give estimates only.
        """
        self._refuse_paired("effects")
        problem, margins = self._problem, Margins(self._problem.rows, self._centered, self._limits)
        if problem.design and problem.frame:
            lines = list(FormulaEffects(margins, problem.design, problem.frame, self._dropped))
        else:
            lines = list(array_effects(margins, problem.names, self._dropped))
        values = np.array([effect for _, effect in lines]).reshape(-1, 2, self._centered.coef[0].size)
        estimate, variance = values.transpose(1, 2, 0).reshape(2, -1)
        return self._wald_table(estimate, variance, level, [name for name, _ in lines], problem.classes)

    def contrast(
        self,
        first: Mapping[str, Any],
        second: Mapping[str, Any] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> "pd.DataFrame":
        """The log odds ratio of one setting against another, with `table`'s columns and the ratio itself.

        As in `contrast({"sex": "M"}, {"sex": "F"}, at={"education": "S"})`. One mapping alone gives
        weights for the terms of `table`, as in `contrast({"sex[T.M]": 1, "sex[T.M]:age": 40})`.
        """
        problem, solution = self._problem, self._solution
        if not all(isinstance(given, Mapping) for given in (first, second or {}, at or {})):
            raise OptionError("A contrast takes mappings, as in contrast({'sex': 'M'}, {'sex': 'F'}).")
        estimates, dropped = self._centered, self._dropped
        if second is None:
            if at:
                raise OptionError("`at` needs two settings to compare, not weights for terms.")
            weights = contrasts.term_weights(first, problem.names, problem.intercept and not problem.paired)
            estimates, dropped = Estimates.of(solution, solution.aliased, problem.intercept), self._aliased
            name = " + ".join(f"{float(weight):g} * {term}" for term, weight in first.items())
        else:
            weights = contrasts.difference(self._design, len(problem.names), first, second, at or {})
            name = f"{_words(first)} vs {_words(second)}" + (f" at {_words(at)}" if at else "")
        if not weights.any():
            raise OptionError("This contrast is zero whatever the estimates. Give settings that differ.")
        unit, infinite = np.eye(len(problem.classes)), solution.infinite[: len(weights)]
        each = [np.outer(weights, row) for row in unit[1:] - unit[0]] if infinite.ndim == 2 else [weights]
        sums = np.array([contrasts.weighted_sum(estimates, w, infinite, dropped) for w in each])
        table = self._wald_table(sums[:, 0], sums[:, 1], level, [name], problem.classes[1:])
        ratios = {"estimate": "odds_ratio", "conf_low": "odds_ratio_low", "conf_high": "odds_ratio_high"}
        with np.errstate(over="ignore"):
            return table.assign(**{new: np.exp(table[old]) for old, new in ratios.items() if old in table})

    def predict_interval(self, data: Any, level: float = 0.95, *, offset: Any = None) -> "pd.DataFrame":
        """`probability link link_std_error conf_low conf_high` for each row, or each row and class.

        The interval is for the probability, and is found on the scale of the log-odds.
        """
        import pandas as pd

        self._refuse_paired("predict_interval")
        self._peak("predict_interval")
        model, data = self.model, as_table(data) if is_table(data) else data
        z = model._scores(data, offset)
        X = encode_rows(model.design, len(model.coef) - 1, data, by_position=model.formula is None)[0]
        columns = rows.intervals(X, z, self._centered, self._limits, level)
        index = _index(range(len(z)), "row")
        if z.ndim == 2:
            index = pd.MultiIndex.from_product([index, model.classes], names=["row", "class"])
        return _frame({name: values.ravel() for name, values in columns.items()}, index)

    def _refuse_paired(self, question: str) -> None:
        if self._problem.paired:
            raise OptionError(
                f"`{question}` is for binary and multinomial fits, not those with `order` or `strata`. "
                "`odds_ratios`, `contrast` and `anova` work for these."
            )

    @property
    def _aliased(self) -> np.ndarray:
        """For the intercept and the columns, and not for any thresholds."""
        return self._solution.aliased[: len(self._problem.names) + 1]

    def _peak(self, question: str) -> Peak | PairedPeak:
        if self._solution.peak is None:
            raise OptionError(
                f"`{question}` has no valid answer for a penalised or bounded fit. Fit without `penalty` "
                "and `bounds`; if the penalty is there for separation, use `firth=True`."
            )
        return self._solution.peak

    def _tester(self, question: str) -> Tester:
        self._peak(question)
        return Tester(self._problem, self._solution)

    def _wald_table(
        self, estimate: np.ndarray, variance: np.ndarray, level: float, names: list[str], classes: Any
    ) -> "pd.DataFrame":
        import pandas as pd

        index = _index(names, "term")
        if self._solution.coef.ndim == 2:
            index = pd.MultiIndex.from_product([classes, names], names=["class", "term"])
        columns = wald(estimate, variance, level)
        return _frame(columns if self._solution.peak else {"estimate": estimate}, index)

    @property
    def _design(self) -> Design:
        """An array's columns are its variables."""
        names = self._problem.names
        return self._problem.design or Design(
            {name: Variable(column(name)) for name in names},
            [Term((name,), (False,), j, j + 1) for j, name in enumerate(names)],
        )

    @cached_property
    def _groups(self) -> list[Group]:
        return groups(self._design)

    @cached_property
    def _dropped(self) -> np.ndarray:
        return dropped_columns(self._groups, self._aliased)

    @cached_property
    def _centered(self) -> Estimates:
        return Estimates.of(self._solution, self._dropped, self._problem.intercept)

    @cached_property
    def _limits(self) -> Limits | None:
        if self._centered.probe is None or not isinstance(peak := self._solution.peak, Peak):
            return None
        return Limits(self._centered, self._problem.rows.X, peak.exclusions())


def compare(small: Questions, big: Questions) -> "pd.DataFrame":
    """Test a fit against a bigger one of the same rows that contains it: `df statistic p_value`.

    The test is of the kind that `big.anova()` uses.
    """
    if not (isinstance(small, Questions) and isinstance(big, Questions)):
        raise OptionError("`compare` takes two results of `logitkit.fit`, the smaller model first.")
    small._peak("compare")
    tester = big._tester("compare")
    test = tester.against(small._problem, small._solution)
    added = [term.name for term in big._groups if term.variables not in {t.variables for t in small._groups}]
    return tester.table([test], _index([some(added) or "difference"], "term"))


def _words(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {spell(value)}" for name, value in setting.items())


def _index(labels: Any, name: str) -> "pd.Index":
    import pandas as pd

    return pd.Index(labels, name=name)


def _frame(columns: dict[str, np.ndarray], index: "pd.Index") -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, index)

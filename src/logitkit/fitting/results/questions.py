"""The statistical questions that a fit answers."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import Solution
from logitkit.engine.paired.peak import PairedPeak
from logitkit.engine.peak import BasePeak
from logitkit.engine.unpenalised.peak import Peak
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.coefficients import as_frame, labels
from logitkit.fitting.results.hypotheses import Tester
from logitkit.formula.design import Design
from logitkit.formula.levels import spell
from logitkit.inference import contrasts, diagnostics, predictions, wald
from logitkit.inference.collinearity import inflation
from logitkit.inference.effects import FormulaEffects, Margins, array_effects
from logitkit.inference.estimates import Estimates, Limits, OrdinalEstimates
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
        import pandas as pd

        columns = inflation(self._groups, self._peak("vif").centered(), self._aliased)
        return pd.DataFrame(columns, _index([term.name for term in self._groups], "term"))

    def diagnostics(self) -> "pd.DataFrame":
        """`fitted link deviance_residual pearson_residual leverage cooks_distance` for each row used.

        The index is the row's position in the data, from 0. Penalised fits lack the last two columns.
        Conditional fits lack `leverage`, and give each row the distance of its whole stratum.
        """
        problem, rows, solution = self._problem, self._problem.rows, self._solution
        if problem.strata is not None:
            columns = diagnostics.of_conditional(rows, solution, problem.strata)
        elif problem.ordered:
            columns = diagnostics.of_ordinal(rows, solution)
        else:
            columns = diagnostics.of_classes(rows, solution, self._centered)
        table = as_frame(columns, _index(range(len(rows)) if problem.kept is None else problem.kept, "row"))
        return table if rows.weights is None else table[rows.weights > 0]

    def effects(self, level: float = 0.95) -> "pd.DataFrame":
        """Average marginal effects on the probability, with the columns of `table`.

        For a number, the mean derivative; for a factor or boolean, the mean change from the baseline.
        Each goes through every term that reads the column. Penalised fits give estimates only.
        """
        problem, margins = self._problem, self._margins()
        if problem.design and problem.frame:
            lines = list(FormulaEffects(margins, problem.design, problem.frame, self._dropped))
        else:
            lines = list(array_effects(margins, problem.names, self._dropped))
        values = np.array([effect for _, effect in lines]).reshape(-1, 2, margins.outputs)
        if len(problem.classes) == 2:
            values = values[..., -1:]  # the event's
        estimate, variance = values.transpose(1, 2, 0).reshape(2, -1)
        classes = problem.classes if len(problem.classes) > 2 else ()
        return self._wald_table(estimate, variance, level, [name for name, _ in lines], classes)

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
        A list of values in `at` gives a row for each.
        """
        import pandas as pd

        from logitkit.inference.wide import WideFrame

        if not all(isinstance(given, Mapping) for given in (first, second or {}, at or {})):
            raise OptionError("A contrast takes mappings, as in contrast({'sex': 'M'}, {'sex': 'F'}).")
        places = contrasts.combinations(at or {})
        return WideFrame(pd.concat([self._contrast(first, second, place, level) for place in places]))

    def _contrast(
        self, first: Mapping[str, Any], second: Mapping[str, Any] | None, at: Mapping[str, Any], level: float
    ) -> "pd.DataFrame":
        problem, solution = self._problem, self._solution
        estimates, dropped = self._centered, self._dropped
        if second is None:
            if at:
                raise OptionError("`at` needs two settings to compare, not weights for terms.")
            weights = contrasts.term_weights(first, problem.names, problem.intercept and not problem.paired)
            estimates, dropped = Estimates.of(solution, solution.aliased, problem.intercept), self._aliased
            name = " + ".join(f"{float(weight):g} * {term}" for term, weight in first.items())
        else:
            weights = contrasts.difference(self._design, len(problem.names), first, second, at)
            name = f"{_words(first)} vs {_words(second)}" + (f" at {_words(at)}" if at else "")
        if not weights.any():
            raise OptionError("This contrast is zero whatever the estimates. Give settings that differ.")
        unit, infinite = np.eye(len(problem.classes)), solution.infinite[: len(weights)]
        each = [np.outer(weights, row) for row in unit[1:] - unit[0]] if infinite.ndim == 2 else [weights]
        sums = np.array([contrasts.weighted_sum(estimates, w, infinite, dropped) for w in each])
        classes = problem.classes[1:] if infinite.ndim == 2 else ()
        table = self._wald_table(sums[:, 0], sums[:, 1], level, [name], classes)
        ratios = {"estimate": "odds_ratio", "conf_low": "odds_ratio_low", "conf_high": "odds_ratio_high"}
        with np.errstate(over="ignore"):
            return table.assign(**{new: np.exp(table[old]) for old, new in ratios.items() if old in table})

    def predict_interval(self, data: Any, level: float = 0.95, *, offset: Any = None) -> "pd.DataFrame":
        """`probability link link_std_error conf_low conf_high` for each row, or each row and class.

        The interval is for the probability, and is found on the scale of the log-odds.
        """
        import pandas as pd

        if self._problem.paired:
            raise OptionError(
                "`predict_interval` is for binary and multinomial fits, not those with `order` or `strata`."
            )
        self._peak("predict_interval")
        model, data = self.model, as_table(data) if is_table(data) else data
        z = model._scores(data, offset)
        X = encode_rows(model.design, len(model.coef) - 1, data, by_position=model.formula is None)[0]
        columns = predictions.intervals(X, z, self._centered, self._limits, level)
        index = _index(range(len(z)), "row")
        if z.ndim == 2:
            index = pd.MultiIndex.from_product([index, model.classes], names=["row", "class"])
        return as_frame({name: values.ravel() for name, values in columns.items()}, index)

    def _margins(self) -> Margins:
        rows, peak = self._problem.rows, self._solution.peak
        if not isinstance(peak, PairedPeak):
            return Margins(rows, self._centered, self._limits)
        if not self._problem.ordered:
            raise OptionError(
                "A conditional fit has no probabilities, and so no `effects` on them, since each stratum's "
                "own odds are never estimated. Use `odds_ratios` or `contrast`, or fit without `strata`."
            )
        estimates = OrdinalEstimates.of(self._solution, self._dropped)
        if estimates.probe is None:
            return Margins(rows, estimates, None)
        return Margins(rows, estimates, Limits(estimates, rows.X, estimates.exclusions(peak, rows.X)))

    @property
    def _aliased(self) -> np.ndarray:
        """For the intercept and the columns, and not for any thresholds."""
        return self._solution.aliased[: len(self._problem.names) + 1]

    def _peak(self, question: str) -> BasePeak:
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
        columns = wald(estimate, variance, level)
        return as_frame(columns if self._solution.peak else {"estimate": estimate}, labels(classes, names))

    @cached_property
    def _design(self) -> Design:
        """An array's columns are its variables."""
        return self._problem.design or Design.of_numbers(self._problem.names)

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
    held = {term.variables for term in small._groups}
    added = [term.name for term in big._groups if term.variables not in held]
    return tester.table([test], _index([some(added) or "difference"], "term"))


def _words(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {spell(value)}" for name, value in setting.items())


def _index(labels: Any, name: str) -> "pd.Index":
    import pandas as pd

    return pd.Index(labels, name=name)

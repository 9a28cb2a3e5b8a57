"""A fit: a model together with its data."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import Solution, linear_predictor, probabilities
from logitkit.errors import DataError, OptionError
from logitkit.fitting.penalties.shrinkage import Shrinkage
from logitkit.fitting.prepare import Choices, Problem
from logitkit.fitting.results.coefficients import (
    Layout,
    as_frame,
    check_interval,
    labels,
    profiled,
    usual_interval,
)
from logitkit.fitting.results.exhibits import extra_tables, plotted
from logitkit.fitting.results.odds import odds_table
from logitkit.fitting.results.path import PenaltyPath
from logitkit.fitting.results.questions import Questions
from logitkit.fitting.results.summary import summary
from logitkit.fitting.solving import null_loss
from logitkit.inference import Evaluation, Stats, wald
from logitkit.inference.overview import Overview
from logitkit.inference.plain import strict_json
from logitkit.model import Model, Training
from logitkit.model.files import checked_target, files_named, write_text
from logitkit.model.judging import Scored
from logitkit.model.mixes import training_mixes

if TYPE_CHECKING:
    import pandas as pd

    from logitkit.plots import Plots

# What other libraries call things, and where to find them here.
_ELSEWHERE = {
    **dict.fromkeys(("params", "coef", "coef_", "coefficients", "intercept_"), "table().estimate"),
    **dict.fromkeys(("predict_proba", "fittedvalues"), "predict()"),
    "bse": "table().std_error",
    "pvalues": "table().p_value",
    "conf_int": "table()[['conf_low', 'conf_high']]",
}


class Fit(Questions):
    """What `logitkit.fit` returns. Print it for a summary.

    Attributes:
        model: What prediction needs, and no rows.
        classes: The outcome's labels, the baseline first. Of two, the second is the event.
        penalty: The strength of the penalty, given or chosen.
        warnings: The problems that the fit met.
        predict_one, classify: The model's methods of those names.
    """

    def __init__(
        self,
        problem: Problem,
        solution: Solution,
        shrinkage: Shrinkage | None,
        choices: Choices,
        files: tuple[str, ...],
    ) -> None:
        self._choices = choices
        self._files = files
        self._profiles: dict[float, dict[str, np.ndarray]] = {}  # by level
        self._problem = problem
        self._solution = solution
        self._shrinkage = shrinkage
        self.penalty = float(shrinkage.penalty.strength) if shrinkage else 0.0
        self.classes = problem.classes
        self.warnings = list(solution.warnings)

    @cached_property
    def model(self) -> Model:  # type: ignore[override]
        """Built on first use, since counting the levels takes a pass over the rows."""
        problem, solution, choices = self._problem, self._solution, self._choices
        design, frame = problem.design, problem.frame if problem.strata is None else None
        mixes = problem.elsewhere.mixes if problem.elsewhere else {}
        return Model(
            problem.outcome,
            problem.classes,
            solution.coef[: len(problem.names) + 1],
            problem.design,
            problem.formula,
            problem.response,
            choices.weights if isinstance(choices.weights, str) else None,
            Training(problem.usage.used, float(solution.loss)),
            offset=choices.offset if isinstance(choices.offset, str) else choices.offset is not None,
            trials=choices.trials if isinstance(choices.trials, str) else choices.trials is not None,
            thresholds=solution.coef[len(problem.names) + 1 :] if problem.ordered else None,
            conditional=problem.strata is not None,
            mixes=training_mixes(design, frame, problem.rows.weights) if design and frame else mixes,
            first_index=problem.first_index,
        )

    def predict(self, data: Any = None, *, offset: Any = None, unseen: str = "missing") -> np.ndarray:
        """Probabilities, as `Model.predict` gives. With no data, those of the rows that the fit used."""
        if data is not None:
            return self.model.predict(data, offset=offset, unseen=unseen)
        if offset is not None:
            raise OptionError("`offset` needs data. The training rows keep the offset of the fit.")
        return probabilities(self._training_scores())

    @property
    def predict_one(self) -> Callable[..., Any]:
        return self.model.predict_one

    @property
    def classify(self) -> Callable[..., np.ndarray]:
        return self.model.classify

    @cached_property
    def stats(self) -> Stats:
        """`n`, `n_dropped`, `loglik`, `deviance`, `null_deviance`, `aic` and `bic`."""
        problem, usage = self._problem, self._problem.usage
        parameters = math.nan if self._shrinkage else int(self._solution.rank)
        losses = float(self._solution.loss), self._null_loss
        return Stats.of(*losses, parameters, usage.used, usage.dropped, problem.rows, problem.trials)

    @cached_property
    def path(self) -> PenaltyPath | None:
        """The penalties that `penalty="cv"` tried, with their losses and estimates."""
        if not (self._shrinkage and (search := self._shrinkage.search)):
            return None
        return PenaltyPath(self._problem, search.penalty, search.penalties, search)

    def table(self, interval: str = "wald", level: float = 0.95) -> "pd.DataFrame":
        """Estimates with errors, tests and intervals, indexed by term, or by class and term.

        `interval` is "wald" or "profile"; the latter also gives a Firth fit likelihood-ratio tests.
        An aliased term is NaN and a separated one is infinite. Penalised fits give estimates only.
        """
        classes, terms, columns = self._estimates(interval, level)
        return as_frame(columns, labels(classes, terms))

    def odds_ratios(self, interval: str = "wald", level: float = 0.95) -> "pd.DataFrame":
        """`odds_ratio conf_low conf_high p_value n events` for each term but the intercept.

        A factor's levels have counts, and follow a row for its reference. Penalised fits have no intervals.
        """
        return odds_table(self._problem, self._layout, self._estimates(interval, level)[2])

    def summary(self, interval: str | None = None, level: float = 0.95) -> str:
        """What printing the fit shows. By default a small Firth fit has profile intervals, others Wald's."""
        return self._overview(interval, level).text()

    def evaluate(
        self,
        data: Any = None,
        y: Any = None,
        costs: Any = None,
        *,
        threshold: float | None = None,
        weights: Any = None,
        offset: Any = None,
        trials: Any = None,
    ) -> Evaluation:
        """Judge the predictions, as `Model.evaluate` does. With no data, on the training rows."""
        if data is not None:
            result = self._evaluate_on(
                data, y, costs, threshold=threshold, weights=weights, offset=offset, trials=trials
            )
            if not result.training and result.n == self._problem.usage.used:
                result.training = result.has_rows_of(self.evaluate())
            return result
        for option, given in {"weights": weights, "offset": offset, "trials": trials}.items():
            if given is not None:
                raise OptionError(f"`{option}` needs data. The training rows keep the {option} of the fit.")
        rows, usage = self._training_rows(), self._problem.usage
        return Evaluation(
            *rows,
            classes=self.classes,
            costs=y if costs is None else costs,
            threshold=threshold,
            training=True,
            n_dropped=usage.used + usage.dropped - len(rows.z),
        )

    @property
    def plot(self) -> "Plots":
        """Pictures of the fit, such as `fit.plot.roc()`."""
        from logitkit.plots import Plots

        covariance = self._solution.covariance
        table = partial(self.table, usual_interval(self._problem))
        return Plots(
            *plotted(self.model, self._problem), covariance=covariance, table=table, evaluate=self.evaluate
        )

    def report(self, path: str | Path, data: Any = None, costs: Any = None) -> Path:
        """Write one self-contained HTML page. It judges the model on `data`, or on the training rows."""
        from logitkit.report import page

        inputs = self._files + files_named(*data if isinstance(data, tuple) else [data])
        target = checked_target(path, inputs)
        if target.suffix.lower() not in (".html", ".htm"):
            raise OptionError(
                f"A report is an HTML page, so name it {target.stem + '.html'!r}, not {target.name!r}. "
                "A browser can print it as a PDF."
            )
        unjudged = self.model.conditional and data is None
        evaluation = None if unjudged else self.evaluate(data, costs=costs)
        tables, design = list(extra_tables(self, self._problem)), self.model.design
        interactions = design is not None and any(len(term.variables) > 1 for term in design.terms)
        write_text(target, page(self._overview(), evaluation, self.plot, tables, interactions))
        return target

    def save(self, path: str | Path) -> None:
        """Write the model, and no rows, as JSON for `logitkit.load`."""
        from logitkit.model.saved import save

        save(self.model, path, self._files)

    def to_sql(self, dialect: str = "duckdb") -> str | dict[Any, str]:
        """The probability as one SQL expression, or with more than two classes a dict of them by class."""
        return self.model.to_sql(dialect)

    def to_dict(self, interval: str = "wald", level: float = 0.95) -> dict[str, Any]:
        """The fit as strict JSON data: NaN is None, and infinities are "Infinity" and "-Infinity"."""
        classes, terms, columns = self._estimates(interval, level)
        keys = [{"class": c, "term": t} for c in classes for t in terms] or [{"term": t} for t in terms]
        values = zip(*[column.tolist() for column in columns.values()], strict=True)
        return {
            "formula": self._problem.formula,
            "outcome": self._problem.outcome,
            "classes": list(self.classes),
            "event": self.classes[1] if len(self.classes) == 2 else None,
            "penalty": self._shrinkage.to_dict() if self._shrinkage else None,
            "errors": self._problem.errors,
            "firth": self._problem.firth,
            "interval": interval,
            "table": [
                key | dict(zip(columns, map(strict_json, row), strict=True))
                for key, row in zip(keys, values, strict=True)
            ],
            "stats": {name: strict_json(value) for name, value in asdict(self.stats).items()},
            "warnings": [str(warning) for warning in self.warnings],
        }

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from logitkit.report import fragment

        return fragment(self._overview())

    if not TYPE_CHECKING:  # or a type checker would accept any name

        def __getattr__(self, name: str) -> Any:
            if name in _ELSEWHERE:
                raise AttributeError(f"A fit has no {name!r}. Use fit.{_ELSEWHERE[name]}.")
            return object.__getattribute__(self, name)

    def _training_scores(self) -> np.ndarray:
        rows = self._problem.rows
        z = linear_predictor(rows.X, self.model.coef)
        return self.model.link(z if rows.offset is None else z + rows.offset)

    def _training_rows(self) -> Scored:
        rows = self._problem.rows
        return Scored(rows.y, self._training_scores(), rows.weights)

    def _evaluate_on(self, data: Any, *args: Any, **options: Any) -> Evaluation:
        try:
            return self.model.evaluate(data, *args, **options)
        except DataError as error:
            if not str(error).startswith(f"There is no column {self.model.outcome!r}"):
                raise
            raise DataError(f"Evaluating needs the outcome, in the data or as `y`. {error}") from None

    def _overview(self, interval: str | None = None, level: float = 0.95) -> Overview:
        problem, interval = self._problem, interval or usual_interval(self._problem)
        estimates = self._estimates(interval, level)
        return summary(problem, self._shrinkage, self.warnings, estimates, self.stats, interval, level)

    @cached_property
    def _null_loss(self) -> float:
        return null_loss(self._problem)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self._problem, baseline=not self._shrinkage)

    def _estimates(
        self, interval: str = "wald", level: float = 0.95
    ) -> tuple[list[Any], list[str], dict[str, np.ndarray]]:
        """The classes shown (none for a binary fit), the terms, and the table's columns, class by class."""
        solution, (classes, terms, entries) = self._solution, self._layout
        check_interval(interval, self._problem, solution)
        estimate = self._layout.estimates(solution)
        if solution.covariance is None:
            return classes, terms, {"estimate": estimate}
        columns = wald(estimate, solution.covariance.diagonal()[entries], level)
        if interval == "profile":
            if level not in self._profiles:
                self._profiles[level] = profiled(self._problem, solution, entries, estimate, level)
            columns |= self._profiles[level]
        return classes, terms, columns

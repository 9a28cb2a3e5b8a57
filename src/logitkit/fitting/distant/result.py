"""A fit whose rows are elsewhere."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from logitkit.engine import linear_predictor, solve
from logitkit.engine.penalised.modelled import narrowed
from logitkit.errors import DataError, OptionError
from logitkit.fitting.distant.opening import DaskFrame, Files, refuse_options
from logitkit.fitting.results.fit import Fit
from logitkit.inference import Evaluation
from logitkit.model.judging import Scored
from logitkit.sources import Rows, Source
from logitkit.tables import Table
from logitkit.tables.pieces import map_pieces


def _needs_rows(question: str) -> Any:
    return lambda *_, **__: refuse_options(**{question: True})


def _scored(rows_of: Callable[[Table], Rows | None], coef: np.ndarray, table: Table) -> Scored | None:
    if (rows := rows_of(table)) is None:
        return None
    z = linear_predictor(rows.X, coef)
    return Scored(rows.y, z if rows.offset is None else z + rows.offset, rows.weights)


class DistantFit(Fit):
    """Gives tables, contrasts, predictions and evaluation. What takes refits or each row is refused."""

    anova, importance, effects, diagnostics, report = map(
        _needs_rows, ("anova", "importance", "effects", "diagnostics", "report")
    )
    plot = property(_needs_rows("A plot"))

    def settled(self, data: Files | DaskFrame, source: Source) -> Self:
        """Work out what needs the `source` while it is still open."""
        self._data, problem = data, self._problem
        if problem.rows.offset is not None:
            bare = narrowed(source, np.empty(0, np.intp))
            self._null_loss = solve(bare, 2, [], intercept=problem.intercept, covariance=True).loss
        return self

    def evaluate(self, data: Any = None, *args: Any, **options: Any) -> Evaluation:
        """As `Model.evaluate`. With no data, the training data is read once more."""
        if data is None:
            return super().evaluate(None, *args, **options)
        return self._evaluate_on(data, *args, **options)

    def _training_rows(self) -> Scored:
        assert self._problem.elsewhere
        score = partial(_scored, self._problem.elsewhere.rows_of, self.model.coef)
        if not (pieces := [piece for piece in map_pieces(score, self._data.whole()) if piece]):
            raise DataError("The training data has changed since the fit, and now has no complete row.")
        return Scored.joined(pieces)

    def _training_scores(self) -> np.ndarray:
        raise OptionError("This fit keeps no rows in memory. Give `predict` the data.")

    def _peak(self, question: str) -> Any:
        # Whether two fits are nested, and of the same rows, is judged from the rows.
        refuse_options(compare=question == "compare")
        return super()._peak(question)

    def _estimates(self, interval: str = "wald", level: float = 0.95) -> Any:
        refuse_options(**{"A profile interval": interval == "profile"})
        return super()._estimates(interval, level)

    @cached_property
    def _limits(self) -> None:
        refuse_options(**{"Under separation, this question": self._solution.infinite.any().item()})

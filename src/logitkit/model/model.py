"""A fitted model: coefficients, classes and a design.

Methods import the engine when they score, so that loading a model or writing its SQL does not load Numba.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula import Design
from logitkit.formula.levels import Levels
from logitkit.formula.syntax import Node
from logitkit.model.counts import needed
from logitkit.model.mixes import Mixes, wants_average, with_average_levels
from logitkit.model.one_row import UNUSUAL, row_scorer
from logitkit.model.unscored import Unscored
from logitkit.tables import Table, as_table, is_table
from logitkit.tables.columns import is_dask
from logitkit.tables.pieces import in_pieces, map_pieces
from logitkit.tables.table import place_in_memory

if TYPE_CHECKING:
    from logitkit.inference.evaluation import Evaluation


class Training(NamedTuple):
    """Enough to know the training rows again, in any order, without keeping them."""

    rows: int
    loss: float

    def matches(self, e: "Evaluation") -> bool:
        loss = e.log_loss * e.total_weight
        return e.n == self.rows and math.isclose(loss, self.loss, rel_tol=1e-9)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts from new rows. It holds nothing of the training rows but levels, knots and means."""

    outcome: str
    classes: tuple[Any, ...]  # the baseline first; of two, the second is the event
    coef: np.ndarray  # finite; the intercept's row, then one for each column; a column a class if over two
    design: Design | None  # None for a model of an array, whose columns have no names
    formula: str | None
    response: Node | None = None  # how a table gives the outcome; by default, as the column `outcome`
    weights: str | None = None  # the column that weighted the training rows
    training: Training | None = None
    offset: str | bool = False  # the column of log-odds to add, or True if they were given as numbers
    trials: str | bool = False  # likewise; the outcome then counts successes
    thresholds: np.ndarray | None = None  # if ordinal: logit P(Y <= class j) = thresholds[j] - x'coef
    conditional: bool = False  # fitted within strata, whose own odds are unknown
    mixes: Mixes = field(default_factory=dict)  # by factor: its levels' shares of the training weight
    first_index: int | None = None  # of the features of a LIBSVM training file

    def predict(self, data: Any, *, offset: Any = None, unseen: str = "missing") -> np.ndarray:
        """P(event) for each row, or one column for each of `classes` if there are more than two.

        A row with a missing value or a level unseen in training gets NaN, and a warning counts such rows.
        With `unseen="average"`, an unseen level takes the average log-odds of the training levels instead.
        A Dask frame gives a lazy Dask array.
        """
        if offset is None and is_dask(data) and hasattr(data, "map_partitions"):
            shape = (0,) if len(self.classes) == 2 else (0, len(self.classes))
            return data.map_partitions(self.predict, unseen=unseen, meta=np.empty(shape))
        if offset is not None or not in_pieces(data):
            return self._probabilities(data, offset, unseen)
        tally = Unscored()
        pieces = map_pieces(lambda piece: self._probabilities(piece, None, unseen, tally), data)
        if any(np.isnan(piece).any() for piece in pieces):
            warnings.warn(tally.warning(), stacklevel=2)
        return np.concatenate(pieces)

    def predict_one(self, row: Any, *, offset: float | None = None, unseen: str = "missing") -> Any:
        """What `predict` gives for one row, such as `{"age": 30, "home": "own"}`, in microseconds."""
        if unseen != "missing":
            wants_average(unseen)
        try:
            if not self.offset and offset is None:
                return self._row_scorer(row, 0.0)
            if self.offset and (offset is not None or isinstance(self.offset, str)):
                return self._row_scorer(row, float(row[self.offset] if offset is None else offset))
        except UNUSUAL:
            pass
        from logitkit.model.inputs import as_one_row

        p = self._probabilities(as_one_row(row), offset, unseen)[0]
        return p if p.ndim else float(p)

    def classify(
        self, data: Any, threshold: float | None = None, *, offset: Any = None, unseen: str = "missing"
    ) -> np.ndarray:
        """Each row's label, or None where `predict` gives NaN.

        Of two classes, the event where its probability reaches `threshold` (0.5); of more, the likeliest.
        """
        if threshold is not None:
            from logitkit.inference.evaluation import checked_threshold

            checked_threshold(threshold, len(self.classes))
        codes = self._codes(self._probabilities(data, offset, unseen), threshold)
        if codes.min(initial=0) < 0 or any(isinstance(label, str) for label in self.classes):
            return np.array([*self.classes, None], dtype=object)[codes]
        return np.array(self.classes)[codes]

    def evaluate(
        self,
        data: Any,
        y: Any = None,
        costs: Any = None,
        *,
        threshold: float | None = None,
        weights: Any = None,
        offset: Any = None,
        trials: Any = None,
    ) -> "Evaluation":
        """Judge the predictions on a table that holds the outcome, or on `X, y`.

        Args:
            costs: Of a false positive and a false negative, as a pair or a dict. It may follow a table.
            threshold: For the confusion matrix. By default where the costs break even: 0.5 if they are equal.
            weights: A column's name or one number a row. By default the training column, if the table has it.
        """
        from logitkit.inference.evaluation import Evaluation
        from logitkit.model.judging import judged

        if isinstance(data, tuple) and len(data) == 2 and (y is None or costs is None):
            (data, y), costs = data, y if costs is None else costs
        elif costs is None and isinstance(y, Mapping | tuple | list) and len(y) == 2:
            y, costs = (None, y) if is_table(data) or in_pieces(data) else (y, None)
        rows, dropped = judged(self, data, y, weights, offset, trials)
        result = Evaluation(*rows, classes=self.classes, costs=costs, threshold=threshold, n_dropped=dropped)
        result.training = self.training is not None and self.training.matches(result)
        return result

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, for `logitkit.load`."""
        from logitkit.model.saved import save

        save(self, path)

    def to_sql(self, dialect: str = "duckdb") -> str | dict[Any, str]:
        """The probability as one SQL expression, or with more than two classes a dict of them by class."""
        from logitkit.model.sql import to_sql

        return to_sql(self, dialect)

    def link(self, z: np.ndarray) -> np.ndarray:
        """From the linear predictor to the event's log-odds, or to softmax scores for more classes."""
        if self.conditional:
            raise OptionError(
                "A conditional model gives odds ratios but no probabilities, since each stratum's own odds "
                "are never estimated. To predict, fit without `strata`."
            )
        if self.thresholds is None:
            return z
        from logitkit.families.ordinal import log_probabilities

        return z - self.thresholds[0] if len(self.classes) == 2 else log_probabilities(z, self.thresholds)

    def _probabilities(
        self, data: Any, offset: Any, unseen: str, tally: Unscored | None = None
    ) -> np.ndarray:
        from logitkit.engine import probabilities

        return probabilities(self._scores(data, offset, unseen, tally, stacklevel=4))

    def _scores(
        self,
        data: Any,
        offset: Any = None,
        unseen: str = "missing",
        tally: Unscored | None = None,
        stacklevel: int = 3,
    ) -> np.ndarray:
        """What `link` gives, with NaN in the rows that cannot be scored. A `tally` replaces the warning."""
        from logitkit.engine import linear_predictor
        from logitkit.model.inputs import encode_rows

        table = as_table(data) if (self.offset or offset is not None) and is_table(data) else None
        data, coef, average = table or data, self.coef, wants_average(unseen)
        matrix, faults, averaged = encode_rows(
            self.design, len(coef) - 1, data, self.formula is None, self._levels, average, self.first_index
        )
        if averaged and self.design:
            if not self.mixes.keys() >= set(averaged):
                raise OptionError("The model holds no training mix, so `unseen` cannot be 'average'.")
            coef = with_average_levels(self.design, coef, {label: self.mixes[label] for label in averaged})
        z = linear_predictor(matrix, coef)
        if self.offset or offset is not None:
            z += needed("offset", offset, self.offset, table, len(z))
        finite = np.isfinite(z)
        unscored = ~(finite if z.ndim == 1 else finite.all(axis=1))
        for fault in faults:
            unscored |= fault.rows
        counted = Unscored() if tally is None else tally
        if counted.add(unscored, faults, data.place if isinstance(data, Table) else place_in_memory):
            z[unscored] = np.nan
            if tally is None:
                warnings.warn(counted.warning(), stacklevel=stacklevel)
        return self.link(z)

    @staticmethod
    def _codes(p: np.ndarray, threshold: float | None) -> np.ndarray:
        """Each row's place among the classes, or -1 if it has no probability."""
        if p.ndim == 1:
            return np.where(np.isnan(p), -1, p >= (0.5 if threshold is None else threshold))
        return np.where(np.isnan(p[:, 0]), -1, p.argmax(axis=1))

    @cached_property
    def _levels(self) -> dict[str, Levels]:
        variables = self.design.variables if self.design else {}
        return {label: Levels(v.levels) for label, v in variables.items() if v.levels is not None}

    @cached_property
    def _row_scorer(self) -> Callable[[Any, float], Any]:
        self.link(np.zeros(0))  # refuses a conditional model
        return row_scorer(self.design, self._levels, self.coef, self.thresholds)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone, since the functions that are cached beside them cannot be pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<Model of {self.formula or self.outcome}: {len(self.classes)} classes>"

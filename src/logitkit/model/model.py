"""A fitted model: coefficients, classes and a design."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from logitkit.engine import linear_predictor, probabilities
from logitkit.errors import ColumnWarning, OptionError
from logitkit.formula import Design
from logitkit.model.inputs import encode_rows


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts from new rows. It holds nothing of the training rows but levels, knots and means."""

    outcome: str
    classes: tuple[Any, ...]  # the baseline first; of two, the second is the event
    coef: np.ndarray  # finite; the intercept's row, then one for each column; a column a class if over two
    design: Design | None  # None for a model of an array, whose columns have no names
    formula: str | None

    def predict(self, data: Any) -> np.ndarray:
        """P(event) for each row, or one column for each of `classes` if there are more than two.

        A row with a missing value or a level unseen in training gets NaN, and a warning counts such rows.
        """
        return self._predict(data)

    def classify(self, data: Any, threshold: float | None = None) -> np.ndarray:
        """Each row's label, or None where `predict` gives NaN.

        Of two classes, the event where its probability reaches `threshold` (0.5); of more, the likeliest.
        """
        if threshold is not None:
            if len(self.classes) > 2:
                raise OptionError(f"`threshold` needs two classes, but the model has {len(self.classes)}.")
            if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
                raise OptionError(f"`threshold` must be a probability from 0 to 1, not {threshold!r}.")
        p = self._predict(data)
        if p.ndim == 1:
            codes, unscored = (p >= (0.5 if threshold is None else threshold)).astype(np.intp), np.isnan(p)
        else:
            codes, unscored = p.argmax(axis=1), np.isnan(p[:, 0])
        if unscored.any() or any(isinstance(label, str) for label in self.classes):
            return np.array([*self.classes, None], dtype=object)[np.where(unscored, -1, codes)]
        return np.array(self.classes)[codes]

    def _predict(self, data: Any) -> np.ndarray:
        matrix, faults = encode_rows(self.design, len(self.coef) - 1, data, by_position=self.formula is None)
        z = linear_predictor(matrix, self.coef)
        finite = np.isfinite(z)
        unscored = ~(finite if z.ndim == 1 else finite.all(axis=1))
        for fault in faults:
            unscored |= fault.rows
        if count := np.count_nonzero(unscored):
            z[unscored] = np.nan
            causes = "; ".join(fault.cause for fault in faults[:5]) + "; ..." * (len(faults) > 5)
            causes = causes or f"the first with a missing or infinite value is row {unscored.argmax()}"
            columns = dict.fromkeys(name for fault in faults for name in fault.columns)
            message = f"{count:,} of {len(z):,} rows got no prediction: {causes}."
            warnings.warn(ColumnWarning(message, columns), stacklevel=3)
        return probabilities(z)

    def __repr__(self) -> str:
        return f"<Model of {self.formula or self.outcome}: {len(self.classes)} classes>"

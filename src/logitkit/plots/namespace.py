"""`fit.plot`."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.inference.evaluation import Evaluation
from logitkit.model import Model
from logitkit.plots import boundary, evaluation, odds, residuals, sigmoid, surfaces
from logitkit.plots.space import Space, Training

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


Name = str | int | None  # of a variable, or its position among them


class Plots:
    """A model's plots. Each draws on `ax`, or on a new figure, and returns the axes.

    Args:
        problem: The training rows.
        covariance: Of `model.coef`, class by class, with NaN where there is no finite estimate.
        table: Gives the table of estimates, as `table(level=0.95)`.
        evaluate: Gives an evaluation, as `evaluate(data, costs=None)`; of the training rows for None.
    """

    def __init__(
        self,
        model: Model,
        problem: Training,
        *,
        covariance: np.ndarray | None = None,
        table: Callable[..., "pd.DataFrame"] | None = None,
        evaluate: Callable[..., Evaluation] | None = None,
    ) -> None:
        self._model, self._problem = model, problem
        self._covariance, self._table, self._evaluate = covariance, table, evaluate

    def boundary(
        self, x: Name = None, y: Name = None, threshold: float = 0.5, *, ax: "Axes | None" = None
    ) -> "Axes":
        """The rows over two variables, with the decision boundary, probability contours and class regions.

        By default `x` and `y` are the numbers that matter most. Others are held at typical values.
        """
        return boundary.draw(self._space, x, y, threshold, ax)

    def surface(self, x: Name = None, y: Name = None, *, ax: "Axes | None" = None) -> "Axes":
        """The probability over two variables: a surface, or a shaded map if `ax` is not 3D."""
        return surfaces.draw(self._space, x, y, ax)

    def sigmoid(self, variable: Name = None, *, by: Name = None, ax: "Axes | None" = None) -> "Axes":
        """The probability along one variable, with its 95% confidence band and rates in groups of rows.

        `by` names a second variable, and draws a curve for each of its levels or for three of its values.
        """
        return sigmoid.draw(self._space, variable, by, self._covariance, ax)

    def odds_ratios(self, *, level: float = 0.95, top: int = 30, ax: "Axes | None" = None) -> "Axes":
        """Each term's odds ratio and interval. Of more than `top`, the clearest."""
        table = self._table(level=level) if self._table else None
        return odds.draw(self._model, self._problem, table, level, top, ax)

    def residuals(
        self, variable: Name = None, *, bins: int | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Mean residuals in bins of the prediction, or of a variable, with the band that chance allows."""
        return residuals.draw(self._space, variable, bins, ax)

    def roc(self, data: Any = None, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """The ROC curve on `data`, or on the training rows."""
        return evaluation.roc(self._evaluation(data, y), ax)

    def precision_recall(self, data: Any = None, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Precision against recall on `data`, or on the training rows."""
        return evaluation.precision_recall(self._evaluation(data, y), ax)

    def calibration(self, data: Any = None, y: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Observed rates against predicted probabilities on `data`, or on the training rows."""
        return evaluation.calibration(self._evaluation(data, y), ax)

    def threshold(self, data: Any = None, costs: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """The cost of the mistakes made at each threshold, with `costs` as for `evaluate`."""
        return evaluation.threshold(self._evaluation(data, costs=costs), ax)

    def __repr__(self) -> str:
        return f"<Plots: {', '.join(f'{name}()' for name in dir(self) if not name.startswith('_'))}>"

    @cached_property
    def _space(self) -> Space:
        return Space.of(self._model, self._problem)

    def _evaluation(self, data: Any, y: Any = None, costs: Any = None) -> Evaluation:
        if self._evaluate is None:
            raise OptionError("This plot needs an evaluation. Fit the model with `logitkit.fit`.")
        return self._evaluate(data if y is None else (data, y), costs=costs)

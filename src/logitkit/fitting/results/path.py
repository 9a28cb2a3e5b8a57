"""Fits along a grid of penalties."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from logitkit.engine import Penalty, Solution, solve_path
from logitkit.errors import LogitkitWarning
from logitkit.fitting.penalties.search import Search
from logitkit.fitting.penalties.shrinkage import kind
from logitkit.fitting.prepare import Problem
from logitkit.fitting.results.coefficients import Layout, labels
from logitkit.inference.plain import aligned
from logitkit.progress import progress
from logitkit.sources import Memory

if TYPE_CHECKING:
    import pandas as pd

    from logitkit.plots.paths import PathPlots

_SHOWN = 12  # penalties in the printed table


class PenaltyPath:
    """What `logitkit.path` returns. Print it for a summary.

    Attributes:
        penalties: The grid, from strong to weak.
        cv_loss, cv_std_error: The held-out log loss at each penalty, and its standard error.
        best: The penalty with the least held-out loss.
        one_se: The strongest penalty whose loss is within one standard error of the least.
        folds: The fold of each row that was kept.

    All but `penalties` are None without cross-validation.
    """

    def __init__(self, problem: Problem, penalty: Penalty, grid: np.ndarray, search: Search | None) -> None:
        self._problem, self._penalty, self._search = problem, penalty, search
        self.penalties = search.penalties if search else grid
        self.cv_loss = search.loss if search else None
        self.cv_std_error = search.std_error if search else None
        self.best = float(self.penalties[search.choice("min")]) if search else None
        self.one_se = float(self.penalties[search.choice("1se")]) if search else None
        self.folds = search.dealt if search else None

    @cached_property
    def coefficients(self) -> "pd.DataFrame":
        """A column of estimates for each penalty, indexed by term, or by class and term."""
        import pandas as pd

        layout = Layout.of(self._problem, baseline=False)
        values = np.array([layout.estimates(solution) for solution in self._solutions]).T
        return pd.DataFrame(
            values, labels(layout.classes, layout.terms), pd.Index(self.penalties, name="penalty"), copy=False
        )

    @cached_property
    def n_nonzero(self) -> np.ndarray:
        """How many estimates are not zero at each penalty, intercepts aside."""
        return np.array([np.count_nonzero(solution.coef[1:]) for solution in self._solutions])

    @cached_property
    def warnings(self) -> list[LogitkitWarning]:
        """The first of each kind of problem that the fits met."""
        met = {type(w): w for solution in reversed(self._solutions) for w in solution.warnings}
        return [*met.values(), *(self._search.warnings if self._search else [])]

    def table(self) -> "pd.DataFrame":
        """`n_nonzero` and `train_loss` for each penalty, and any `cv_loss` and `cv_std_error`."""
        import pandas as pd

        return pd.DataFrame(self._columns(), pd.Index(self.penalties, name="penalty"))

    @property
    def plot(self) -> "PathPlots":
        """`plot.coefficients()` and `plot.loss()`."""
        from logitkit.plots.paths import PathPlots

        return PathPlots(self, self._problem.rows, self._problem.intercept)

    def __repr__(self) -> str:
        problem, search, count = self._problem, self._search, len(self.penalties)
        lines = [
            f"{kind(self._penalty)} path: {problem.formula or problem.outcome}",
            f"Penalties: {count:,}{', on standardised columns' * self._penalty.standardize}. "
            f"Rows: {problem.usage.used:,} used, {problem.usage.dropped:,} dropped.",
        ]
        marks: dict[int, str] = {}
        if search:
            best, one_se = search.choice("min"), search.choice("1se")
            marks = {one_se: "one_se", best: "best, one_se" if best == one_se else "best"}
            edge = "The least loss is at the grid's edge." * (best in (0, count - 1))
            lines += filter(None, [f"Log loss by {search.words()}.", search.caveat(), edge])
        columns = self._columns()
        rows = [["penalty", *columns, ""]]
        for i in sorted({*np.linspace(0, count - 1, _SHOWN).round().astype(int).tolist(), *marks}):
            cells = [f"{v[i]:,}" if name == "n_nonzero" else f"{v[i]:.4f}" for name, v in columns.items()]
            rows.append([f"{self.penalties[i]:.4g}", *cells, marks.get(i, "")])
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings), "", *aligned(rows)])

    def _columns(self) -> dict[str, np.ndarray]:
        rows, search = self._problem.rows, self._search
        weight = len(rows) if rows.weights is None else rows.weights.sum()
        loss = np.array([solution.loss for solution in self._solutions]) / weight
        held_out = {"cv_loss": search.loss, "cv_std_error": search.std_error} if search else {}
        return {"n_nonzero": self.n_nonzero, "train_loss": loss, **held_out}

    @cached_property
    def _solutions(self) -> list[Solution]:
        problem = self._problem
        with progress("Fitting the path", len(self.penalties)) as tick:
            return solve_path(
                Memory(problem.rows),
                len(problem.classes),
                problem.names,
                self.penalties,
                intercept=problem.intercept,
                penalty=self._penalty,
                progress=tick,
            )

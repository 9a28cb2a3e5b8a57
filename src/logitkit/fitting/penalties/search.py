"""Cross-validation of the penalty."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from logitkit.engine import Penalty, solve_path
from logitkit.engine.folds import losses, subset
from logitkit.errors import ConvergenceWarning, DataError, LogitkitWarning
from logitkit.fitting.penalties.folds import deal
from logitkit.fitting.penalties.grid import Grid, beyond
from logitkit.fitting.prepare import Problem
from logitkit.progress import progress
from logitkit.sources import Memory
from logitkit.sources.rows import split_shares

_EXTENSIONS, _EXTENSION = 3, 100.0  # so a grid grows by a factor of a million at most
_FLAT = 1e-7  # a smaller change of the loss is the solver's tolerance


class Fold(NamedTuple):
    number: int
    known: np.ndarray  # the classes among its training rows; no penalty could predict the others
    share: float  # of the weight, in its training rows
    scored: float  # the weight of its held-out rows of known classes


@dataclass
class Search:
    """Held-out losses, with a row for each fold that could be scored and a column for each penalty."""

    problem: Problem
    penalty: Penalty
    dealt: np.ndarray
    seed: int
    warnings: list[LogitkitWarning] = field(default_factory=list)

    def __post_init__(self) -> None:
        rows, classes, used = self.problem.rows, len(self.problem.classes), self.dealt >= 0
        self.count = int(self.dealt.max()) + 1
        dealt, y = self.dealt[used], rows.y[used]
        weights = None if rows.weights is None else rows.weights[used]
        origin = np.arange(len(y))
        if y.dtype.kind == "f":
            origin, y, weights = split_shares(y, weights)
        cells = dealt[origin].astype(np.intp) * classes + y
        held = np.bincount(cells, weights, self.count * classes).reshape(self.count, classes)
        known = np.count_nonzero(held, axis=0) > (held > 0)
        shares, scored = 1 - held.sum(axis=1) / held.sum(), (held * known).sum(axis=1)
        usable = np.flatnonzero((known.sum(axis=1) > 1) & (scored > 0)).tolist()
        self.folds = [Fold(k, known[k], shares[k], scored[k]) for k in usable]
        if not self.folds:
            raise DataError(
                "No fold can be scored, since each class lies within one fold. "
                "Give more rows or finer `groups`, or give the penalty as a number."
            )
        scorable = known & np.isin(np.arange(self.count), usable)[:, None]
        self.unscored = len(np.unique(origin[~scorable.ravel()[cells]]))
        self.penalties, self.losses = np.empty(0), np.empty((len(self.folds), 0))

    @property
    def loss(self) -> np.ndarray:
        return self._mean(self.losses)

    @property
    def std_error(self) -> np.ndarray:
        return np.sqrt(self._mean((self.losses - self.loss) ** 2) / max(len(self.folds) - 1, 1))

    def choice(self, rule: str) -> int:
        """The place of the least loss, or of the strongest penalty within one standard error of it."""
        loss = self.loss
        best = int(loss.argmin())
        return best if rule == "min" else int((loss <= loss[best] + self.std_error[best]).argmax())

    def add(self, penalties: np.ndarray) -> None:
        """Score more penalties."""
        if not len(penalties):
            return
        problem, classes, scores = self.problem, len(self.problem.classes), []
        with progress("Cross-validating", len(self.folds) * len(penalties)) as tick:
            for fold in self.folds:
                held = self.dealt == fold.number
                solutions = solve_path(
                    Memory(subset(problem.rows, np.flatnonzero(~held))),
                    classes,
                    problem.names,
                    penalties * fold.share,  # the same penalty for each row as in the whole fit
                    intercept=problem.intercept,
                    penalty=self.penalty,
                    progress=tick,
                )
                scored = np.flatnonzero(held if fold.known.all() else held & fold.known[problem.rows.y])
                scores.append(losses(subset(problem.rows, scored), classes, solutions))
                stopped = [w for s in solutions for w in s.warnings if isinstance(w, ConvergenceWarning)]
                if stopped and not self.warnings:
                    self.warnings.append(ConvergenceWarning(f"In cross-validation: {stopped[0]}"))
        merged = np.append(self.penalties, penalties)
        order = np.argsort(-merged)
        self.penalties, self.losses = merged[order], np.hstack([self.losses, scores])[:, order]

    def words(self) -> str:
        kind = "stratified" if self.problem.groups is None else "grouped"
        return f"{self.count}-fold {kind} cross-validation (seed {self.seed})"

    def caveat(self) -> str:
        rows = f"{self.unscored:,} row{'s' * (self.unscored != 1)}"
        return f"Not scored, for want of a class in the other folds: {rows}." * bool(self.unscored)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.average(values, axis=0, weights=[fold.scored for fold in self.folds]))


def cross_validate(
    problem: Problem, penalty: Penalty, grid: Grid, cv: int | None, seed: int, brief: bool = False
) -> Search:
    """With `brief`, the weakest penalties, which are the slowest, are left out if they are clearly worse."""
    search = Search(problem, penalty, deal(problem, cv, seed), seed)
    first = grid.values >= (grid.settled if brief else 0.0)
    search.add(grid.values[first])
    best = search.choice("min")
    if not search.loss[-1] > search.loss[best] + 2 * search.std_error[best]:
        search.add(grid.values[~first])
    for _ in range(_EXTENSIONS):
        best, values = search.choice("min"), search.penalties
        inner = 1 if best == 0 else best - 1
        is_open = grid.open_above if best == 0 else grid.open_below and best == len(values) - 1
        if not is_open or search.loss[inner] - search.loss[best] < _FLAT * search.loss[best]:
            break
        search.add(beyond(values[best], values[inner], _EXTENSION))
    return search

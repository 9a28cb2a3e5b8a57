"""What a penalty was, how it was chosen, and what it did to the estimates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.engine import Penalty, Solution
from logitkit.fitting.penalties.search import Search
from logitkit.inference.plain import some, strict_json

RULES = {"min": "the least log loss", "1se": "the one-standard-error rule"}


def kind(penalty: Penalty) -> str:
    names = {0.0: "L2 (ridge)", 1.0: "L1 (lasso)"}
    return names.get(penalty.l1_ratio, f"Elastic-net (l1_ratio {float(penalty.l1_ratio):g})")


@dataclass(frozen=True)
class Shrinkage:
    penalty: Penalty
    names: list[str]
    solution: Solution
    search: Search | None = None
    rule: str = "min"

    @property
    def sums_to_zero(self) -> bool:
        """Whether each term's estimates do, over several classes."""
        penalty = self.penalty
        return not (penalty.l1_ratio or penalty.bounded or 0 in self._factors().values())

    def to_dict(self) -> dict[str, Any]:
        penalty = self.penalty
        return {
            "strength": float(penalty.strength),
            "l1_ratio": float(penalty.l1_ratio),
            "standardize": penalty.standardize,
            "factors": self._factors(),
            "bounds": {name: strict_json(pair) for name, pair in self._bounds().items()},
            "n_zero": self._zeros(),
            "at_bound": self._at_bound(),
            "cv": self._chosen(),
        }

    def words(self) -> Iterator[str]:
        penalty = self.penalty
        if penalty.strength:
            columns = "standardised columns" if penalty.standardize else "the columns as they are"
            yield f"{kind(penalty)} penalty {float(penalty.strength):g}, on {columns}."
        if self.search and (chosen := self._chosen()):
            yield (
                f"Chosen by {RULES[self.rule]} in {self.search.words()}: held-out log loss "
                f"{chosen['loss']:.4f}, standard error {chosen['std_error']:.4f}. {self.search.caveat()}"
            )
        if factors := self._factors():
            yield f"Penalty factors: {some([f'{name} x {factor:g}' for name, factor in factors.items()])}."
        if bounds := self._bounds():
            listed = some([_limits(name, *pair) for name, pair in bounds.items()])
            yield f"Bounds: {listed}. At a bound: {some(self._at_bound()) or 'none'}."
        if penalty.l1_ratio or self._zeros():
            yield f"Estimates that are exactly zero: {self._zeros():,} of {self.solution.coef[1:].size:,}."
        yield f"{'Shrunken' if penalty.strength else 'Bounded'} estimates have no valid errors or p-values."

    def _chosen(self) -> dict[str, Any] | None:
        if (search := self.search) is None:
            return None
        place = search.choice(self.rule)
        return {
            "rule": self.rule,
            "folds": search.count,
            "grouped": search.problem.groups is not None,
            "seed": int(search.seed),
            "loss": float(search.loss[place]),
            "std_error": float(search.std_error[place]),
        }

    def _factors(self) -> dict[str, float]:
        factors = self.penalty.factors
        if factors is None:
            return {}
        return {self.names[j]: float(factors[j]) for j in np.flatnonzero(factors != 1)}

    def _bounds(self) -> dict[str, tuple[float, float]]:
        lower, upper = (side[1:] for side in self.penalty.bounds(len(self.names) + 1))
        bounded = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
        return {self.names[j]: (float(lower[j]), float(upper[j])) for j in bounded}

    def _zeros(self) -> int:
        return int(np.count_nonzero(self.solution.coef[1:][~self.solution.aliased[1:]] == 0))

    def _at_bound(self) -> list[str]:
        coef = self.solution.coef.T
        lower, upper = self.penalty.bounds(len(self.names) + 1)
        held = np.atleast_2d((coef == lower) | (coef == upper)).any(axis=0) & ~self.solution.aliased
        return [self.names[j] for j in np.flatnonzero(held[1:])]


def _limits(name: str, low: float, high: float) -> str:
    if np.isinf(high):
        return f"{name} >= {low:g}"
    return f"{name} <= {high:g}" if np.isinf(low) else f"{low:g} <= {name} <= {high:g}"

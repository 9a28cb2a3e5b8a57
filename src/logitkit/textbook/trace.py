"""The record of one run, and of several."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.formula.levels import spell
from logitkit.model import Model
from logitkit.textbook.cost import Cost, Optimum
from logitkit.textbook.verdict import Verdict, judge

if TYPE_CHECKING:
    from logitkit.plots.costs import CostPlots, TracePlots

_SHOWN = 20  # coefficients in a summary


class Method(StrEnum):
    DESCENT = "Gradient descent"
    STOCHASTIC = "Stochastic gradient descent"
    NEWTON = "Newton's method"


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Every step of a run. Index 0 is the start. It refers to its data, to find the optimum when asked."""

    method: Method
    rate: float | None
    thetas: np.ndarray  # by step, in the data's units; the intercept first; a last axis for over two classes
    costs: np.ndarray
    overflowed: bool  # whether the run ended because the next step's numbers were not finite
    _cost: Cost

    @property
    def steps(self) -> int:
        return len(self.costs) - 1

    @property
    def terms(self) -> list[str]:
        return ["Intercept", *self._cost.problem.names]

    @property
    def optimum(self) -> Optimum:
        """The engine's answer to the same problem."""
        return self._cost.optimum

    @cached_property
    def model(self) -> Model:
        """The model that the last step reached."""
        problem, coef = self._cost.problem, self.thetas[-1].copy()
        return Model(problem.outcome, problem.classes, coef, problem.design, problem.formula)

    @cached_property
    def verdict(self) -> Verdict:
        if self.overflowed:
            return Verdict.DIVERGED
        return judge(self.costs, self.thetas, self.optimum, noisy=self.method is Method.STOCHASTIC)

    @property
    def label(self) -> str:
        return self.method if self.rate is None else f"{self.method}, rate {self.rate:g}"

    @property
    def unit(self) -> str:
        return "epoch" if self.method is Method.STOCHASTIC else "step"

    @property
    def plot(self) -> "TracePlots":
        from logitkit.plots.costs import TracePlots

        return TracePlots(self, self.model, self._cost.problem)

    def summary(self) -> str:
        """How the run ended, and what to try next."""
        best = self.optimum
        lines = [
            f"{self.label}: {self.verdict} after {self.steps:,} {self.unit}{'s' * (self.steps != 1)}.",
            f"J went from {self.costs[0]:.9g} to {self.costs[-1]:.9g}; "
            f"{'its floor' if best.theta is None else 'the optimum'} is {best.cost:.9g}.",
            self._advice(),
        ]
        return "\n  ".join(filter(None, lines))

    def _advice(self) -> str:
        if self.verdict is Verdict.CONVERGED:
            return ""
        if self.verdict is Verdict.NO_OPTIMUM:
            return "The classes are separated, so coefficients grow without end. A penalty stops that."
        if self.method is Method.NEWTON:
            return "Take more steps." if self.verdict is Verdict.FAR else "A whole step overshot. Use lk.fit."
        if not self._cost.standardize:  # on raw columns, the rate that is fast enough is often too fast
            return f"Try standardize, or {'more steps' if self.verdict is Verdict.FAR else 'a lower rate'}."
        if self.verdict is Verdict.FAR:
            return "Try more steps, or a higher rate."
        return "Try a lower rate, or decay." if self.method is Method.STOCHASTIC else "Try a lower rate."

    def to_dict(self) -> dict[str, Any]:
        best = self.optimum
        return {
            "method": str(self.method),
            "rate": self.rate,
            "steps": self.steps,
            "verdict": str(self.verdict),
            "outcome": self.model.outcome,
            "classes": [spell(label) for label in self.model.classes],
            "terms": self.terms,
            "optimum": {"cost": best.cost, "theta": None if best.theta is None else best.theta.tolist()},
            "costs": self.costs.tolist(),
            "thetas": self.thetas.tolist(),
        }

    def __repr__(self) -> str:
        outcome, classes = self.model.outcome, self.model.classes
        modelled = classes[1:] if len(classes) == 2 else classes
        heads, terms = [f"{outcome} = {spell(label)}" for label in modelled], self.terms[:_SHOWN]
        cells = [[f"{value:.8g}" for value in np.atleast_1d(row)] for row in self.thetas[-1][:_SHOWN]]
        left, width = max(map(len, terms)), max(15, *map(len, heads))
        lines = [
            f"  {term:<{left}} " + " ".join(cell.rjust(width) for cell in row)
            for term, row in zip(["", *terms], [heads, *cells], strict=True)
        ]
        if (more := len(self.terms) - _SHOWN) > 0:
            lines.append(f"  and {more:,} more")
        return "\n".join([self.summary(), *lines])


class Sweep(tuple[Trace, ...]):
    """Traces to compare: one for each rate, or any that are put together, as in `Sweep([a, b])`."""

    @property
    def plot(self) -> "CostPlots":
        from logitkit.plots.costs import CostPlots

        return CostPlots(self)

    def __repr__(self) -> str:
        return "\n".join(trace.summary() for trace in self)

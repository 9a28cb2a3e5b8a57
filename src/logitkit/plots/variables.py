"""A column of the training rows, as an axis of a plot."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.tables import Column, Factor

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_MOST_TICKS = 40


@dataclass(frozen=True, eq=False)
class Variable:
    """Numbers, or the codes of `levels`, which stand at 0, 1, 2... along an axis."""

    name: str
    values: np.ndarray
    sample: np.ndarray  # the rows that stand for all where a rough answer will do
    levels: tuple[Any, ...] | None = None

    @cached_property
    def variety(self) -> int:
        """Roughly how many different values it takes."""
        return len(self.levels or np.unique(self.values[self.sample]))

    @cached_property
    def span(self) -> tuple[float, float]:
        """The range worth drawing: all of it, unless a few far values would squash the rest."""
        if self.levels:
            return -0.5, len(self.levels) - 0.5
        low, high = float(self.values.min()), float(self.values.max())
        if low == high:
            return low - max(abs(low) / 100, 0.5), high + max(abs(low) / 100, 0.5)
        first, last = np.quantile(self.values[self.sample], [0.005, 0.995], method="nearest").tolist()
        reach = last - first or np.inf
        return low if first - low < reach else first, high if high - last < reach else last

    def grid(self, points: int, margin: float = 0.0) -> np.ndarray:
        low, high = self.span
        margin = 0.0 if self.levels else margin * (high - low)
        return np.linspace(low - margin, high + margin, points)

    def typical(self, weights: np.ndarray | None) -> float:
        """The median, or the code of the commonest level."""
        if self.levels:
            return float(np.bincount(self.values, weights).argmax())
        return float(self.quantiles([0.5], weights)[0])

    def quantiles(self, shares: Any, weights: np.ndarray | None = None) -> np.ndarray:
        """Values that rows really hold."""
        weights = None if weights is None else weights[self.sample]
        found: np.ndarray = np.quantile(
            self.values[self.sample], shares, weights=weights, method="inverted_cdf"
        )
        return found

    def column(self, positions: np.ndarray) -> Column:
        """The values at these positions on its axis."""
        if not self.levels:
            return positions
        return Factor(np.rint(positions).clip(0, len(self.levels) - 1).astype(np.int32), self.levels)

    def jitter(self) -> float:
        """How far to scatter points that would otherwise hide each other."""
        if self.levels:
            return 0.3
        if not 1 < self.variety <= min(40, len(self.sample) / 10):
            return 0.0
        return 0.3 * float(np.diff(np.unique(self.values[self.sample])).min())

    def spell(self, position: float) -> str:
        return spell(self.levels[int(position)]) if self.levels else f"{position:.5g}"

    def cut_note(self) -> str:
        """Says what `span` leaves out."""
        low, high = self.span
        count = np.count_nonzero((self.values < low) | (self.values > high))
        return f"Far values of {self.name} ({count:,}) are off the axis." if count else ""

    def mark(self, axis: "Axis") -> None:
        """Write a factor's levels along an axis."""
        if not self.levels:
            return
        ticks = range(0, len(self.levels), -(-len(self.levels) // _MOST_TICKS))
        labels = [self.spell(tick) for tick in ticks]
        axis.set_ticks(ticks, labels)
        if axis is axis.axes.xaxis and len(labels) * max(map(len, labels)) > 55:
            axis.set_tick_params(labelrotation=90, labelsize=8)
        style.literal(axis.get_ticklabels())

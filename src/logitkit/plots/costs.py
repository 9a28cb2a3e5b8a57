"""The cost at each step of the textbook methods."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.model import Model
from logitkit.plots import style
from logitkit.plots.namespace import Plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DOTS_UP_TO = 30  # steps
_HIGHEST = 1e12  # cost on show; a log axis overflows well before a float does


class CostPlots:
    """Plots of some traces."""

    def __init__(self, traces: Sequence[Any]) -> None:
        self._traces = traces

    def costs(self, ax: "Axes | None" = None) -> "Axes":
        """J against the step, with each run's verdict, and the optimum as a dotted line."""
        from matplotlib.ticker import MaxNLocator

        traces = self._traces
        if not traces:
            raise OptionError("There is nothing to draw. Give the sweep at least one trace.")
        drawn: Axes = style.axes(ax)
        alike = len({trace.method for trace in traces}) == 1
        for i, trace in enumerate(traces):
            name = f"rate {trace.rate:g}" if alike and trace.rate else trace.label
            look = style.line(i) | (style.marker(i) if trace.steps <= _DOTS_UP_TO else {})
            if trace.verdict in ("oscillating", "diverged"):
                look |= {"linewidth": 0.8, "linestyle": "-", "zorder": 1.9}  # a zigzag must not hide the rest
            drawn.plot(
                np.minimum(trace.costs, 1e3 * _HIGHEST), label=f"{name}: {trace.verdict}", ms=4, **look
            )
        optima = {f"{trace.optimum.cost:.4g}": trace.optimum for trace in traces}
        for cost, optimum in optima.items():
            name = "floor, never reached" if optimum.theta is None else "optimum"
            drawn.axhline(optimum.cost, color=style.GREY, linestyle=":", label=f"{name}: {cost}")
        _frame(drawn, traces)
        drawn.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        units = " or ".join(dict.fromkeys(trace.unit for trace in traces))
        style.label(drawn, traces[0].method if alike else "Cost by method", units, "cost J")
        style.legend(drawn, loc="best")
        return drawn


class TracePlots(CostPlots, Plots):
    """A trace's costs, and the plots of the model that it reached."""

    def __init__(self, trace: Any, model: Model, problem: Any) -> None:
        CostPlots.__init__(self, [trace])
        Plots.__init__(self, model, problem)


def _frame(ax: "Axes", traces: Sequence[Any]) -> None:
    """Runs that diverged leave by the top, so as not to flatten the others."""
    tame = [trace for trace in traces if trace.verdict != "diverged"]
    top = max(trace.costs.max() for trace in tame or traces)
    if top > 20 * traces[0].costs[0]:
        ax.set_yscale("log")
        if top > _HIGHEST:
            ax.set_ylim(top=_HIGHEST, bottom=0.01)
    elif len(tame) < len(traces):
        bottom = min(trace.optimum.cost for trace in traces)
        room = max(top - bottom, 1e-3 * top)
        ax.set_ylim(bottom - 0.05 * room, top + 0.5 * room)

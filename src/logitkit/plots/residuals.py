"""Binned residuals: the outcome less its prediction, averaged over rows with like values."""

from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import probabilities
from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.bands import Z95
from logitkit.plots.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 1000


def draw(space: Space, name: Any, bins: int | None, ax: "Axes | None") -> "Axes":
    rows, classes = space.rows, space.model.classes
    if bins is None:
        bins = int(np.clip(len(rows) ** 0.5, 1, 60))
    elif bins not in range(1, _MOST_BINS + 1):
        raise OptionError(f"`bins` must be a whole number from 1 to {_MOST_BINS:,}, not {bins!r}.")
    variable = None if name is None else space.variable(name)
    z = space.fitted()
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    ax = style.axes(ax)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    handles, outside, count = [], 0, 0
    for k, p in enumerate(probabilities(z).reshape(len(rows), -1).T):
        x = variable.values if variable else p
        groups = x.astype(np.intp) if variable and variable.levels else _groups(x, int(bins))
        totals = np.bincount(groups, weights)
        gaps = (rows.y if z.ndim == 1 else rows.y == k) - p
        place, mean, variance = (
            np.bincount(groups, weights * values)[totals > 0] / totals[totals > 0]
            for values in (x, gaps, p * (1 - p))
        )
        reach = Z95 * np.sqrt(variance / totals[totals > 0])
        look: dict[str, Any] = {"color": style.color(k), "alpha": 0.15}
        if variable and variable.levels:
            ax.vlines(place, -reach, reach, linewidth=7, **look)
        else:
            ax.fill_between(place, -reach, reach, linewidth=0, **look)
        handles += ax.plot(place, mean, linestyle="", markersize=4.5, **style.marker(k))
        outside, count = outside + int((np.abs(mean) > reach + 1e-12).sum()), count + len(mean)
    if variable:
        variable.mark(ax.xaxis)
    subject = f"P({space.event()})" if z.ndim == 1 else "probability"
    note = f"If the model is right, about 95% of the points lie in the band. Outside: {outside} of {count}."
    across = variable.name if variable else f"Predicted {subject}"
    style.label(ax, "Binned residuals", across, "Observed less predicted rate", note)
    if z.ndim == 2:
        style.legend_beside(ax, handles, [spell(label) for label in classes])
    return ax


def _groups(x: np.ndarray, bins: int) -> np.ndarray:
    """Runs of about equal size, in which equal values stay together."""
    values = np.sort(x)
    return np.unique(values[len(x) * np.arange(1, bins) // bins]).searchsorted(x, side="right")

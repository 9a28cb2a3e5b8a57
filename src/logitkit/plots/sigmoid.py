"""The probability along one variable, with its confidence band and the rates observed."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.bands import curves, expit
from logitkit.plots.space import Space
from logitkit.plots.variables import Variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 200
_FEWEST = 5  # rows in a group, so that a point never gives a row away
_MOST_CURVES = len(style.COLORS)


class _Curve(NamedTuple):
    """The model's probability on the grid, and the rates observed in groups of rows at `places`."""

    label: str
    p: np.ndarray
    low: np.ndarray
    high: np.ndarray
    places: np.ndarray
    rates: np.ndarray


def draw(space: Space, name: Any, by_name: Any, covariance: np.ndarray | None, ax: "Axes | None") -> "Axes":
    classes = space.model.classes
    x, *by = space.choose(name) if by_name is None else space.choose(name, by_name)
    grid = np.arange(len(x.levels), dtype=float) if x.levels else x.grid(_POINTS)
    drawn = _by_value(space, x, by[0], grid, covariance) if by else _by_class(space, x, grid, covariance)
    alone = len(classes) == 2 and not by
    ax = style.axes(ax, (6.8, 4.8))
    artists = [_plot(ax, x, grid, curve, i, len(drawn), alone) for i, curve in enumerate(drawn)]
    p, low, high, rates = (
        np.concatenate([getattr(c, key) for c in drawn]) for key in ("p", "low", "high", "rates")
    )
    notes, has_band = [space.note(x, *by)], bool(np.isfinite(low).any())
    if alone:
        line, band, dots = artists[0]
        entries = {"Model": line, "95% confidence": has_band and band, "Observed rate": len(rates) and dots}
        if len(space.names) > 1 and len(rates):
            # The groups differ in the other variables too, so these, not the curve, should match the rates.
            _, fitted = _group_means(space, x, expit(space.fitted()))
            entries["Model, on the same rows"] = ax.plot(dots.get_xdata(), fitted, "+", c=style.color(1))[0]
    else:
        entries = {curve.label: (line, dots) for curve, (line, _, dots) in zip(drawn, artists, strict=True)}
        notes += [
            "Hollow points are observed rates." * bool(len(rates)),
            "95% confidence is shown." * has_band,
        ]
    if covariance is not None and (np.isnan(low) & ~np.isnan(p)).any():
        notes.append("No interval where an estimate is infinite.")
    top = float(np.nanmax([*p, *high, *rates, 1e-12]))
    top = 1.0 if top > 0.3 else 1.15 * top  # a rare event would be a flat line along the floor
    ax.set_ylim(-0.03 * top, 1.03 * top)
    if x.levels:
        ax.set_xlim(x.span)
    x.mark(ax.xaxis)
    subject = f"P({space.event()})" if len(classes) == 2 else f"Probability of each {space.model.outcome}"
    style.label(ax, f"{subject} by {x.name}", x.name, "Probability", " ".join(filter(None, notes)))
    entries = {label: handle for label, handle in entries.items() if handle}
    style.legend_beside(ax, list(entries.values()), list(entries))
    return ax


def _plot(ax: Any, x: Variable, grid: np.ndarray, curve: _Curve, i: int, count: int, alone: bool) -> Any:
    """Draw the i-th curve of `count`. Gives its line, its band and its observed points."""
    places = curve.places
    if x.levels:
        shift = 0.5 * ((i + 0.5) / count - 0.5)
        places = places + (0.15 if alone else shift)  # alone, there is room beside the model's point
        (line,) = ax.plot(grid + shift, curve.p, linestyle="", **style.marker(i))
        band = ax.vlines(grid + shift, curve.low, curve.high, color=style.color(i))
    else:
        (line,) = ax.plot(grid, curve.p, **style.line(i))
        band = ax.fill_between(grid, curve.low, curve.high, color=style.color(i), alpha=0.18, linewidth=0)
    look = style.marker(i) | ({"color": style.INK} if alone else {})
    (dots,) = ax.plot(places, curve.rates, linestyle="", markersize=5.5, fillstyle="none", **look)
    return line, band, dots


def _by_class(space: Space, x: Variable, grid: np.ndarray, covariance: np.ndarray | None) -> list[_Curve]:
    """One curve for the event, or one for each of several classes."""
    classes, (p, low, high) = space.model.classes, curves(space, {x.name: grid}, covariance)
    shown = [1] if len(classes) == 2 else range(len(classes))
    places, *rates = _group_means(space, x, *(space.rows.y == k for k in shown))
    return [
        _Curve(spell(classes[k]), p[:, i], low[:, i], high[:, i], places, rates[i])
        for i, k in enumerate(shown)
    ]


def _by_value(
    space: Space, x: Variable, by: Variable, grid: np.ndarray, covariance: np.ndarray | None
) -> list[_Curve]:
    """A curve for each level of `by`, or for a low, a middle and a high value."""
    if len(space.model.classes) > 2:
        raise OptionError("`by` needs two classes, since with more each class has a curve. Leave it out.")
    if by.levels and len(by.levels) > _MOST_CURVES:
        raise OptionError(
            f"`by` draws up to {_MOST_CURVES} curves, but {by.name!r} has {len(by.levels):,} levels. "
            f"Put it on the axis: sigmoid({by.name!r}, by={x.name!r})."
        )
    values = (
        np.arange(len(by.levels))
        if by.levels
        else np.unique(by.quantiles([0.1, 0.5, 0.9], space.rows.weights))
    )
    drawn = []
    for value in values.tolist():
        at = {x.name: grid, by.name: np.full(len(grid), value)}
        p, low, high = (numbers[:, 0] for numbers in curves(space, at, covariance))
        places, rates = _group_means(space, x, space.rows.y == 1, among=by.values == value)
        drawn.append(_Curve(f"{by.name} = {by.spell(value)}", p, low, high, places, rates))
    return drawn


def _group_means(space: Space, x: Variable, *columns: np.ndarray, among: Any = True) -> list[np.ndarray]:
    """The weighted means of `x`, and of each column, in groups of rows with like values of `x`."""
    (low, high), weights = x.span, space.rows.weights
    weights = (among & (x.values >= low) & (x.values <= high)) * (1.0 if weights is None else weights)
    groups = x.values.astype(np.intp) if x.levels else _groups(space, x)
    totals, members = np.bincount(groups, weights), np.bincount(groups, weights > 0)
    kept = (members > 1) & (np.maximum(totals, members) >= _FEWEST)
    return [np.bincount(groups, weights * values)[kept] / totals[kept] for values in (x.values, *columns)]


def _groups(space: Space, x: Variable) -> np.ndarray:
    """Each row's group: one for each value if there are few, else runs of about equal size."""
    values = np.sort(x.values[space.sample])
    count = int(np.clip(len(values) ** 0.5 / 1.3, 1, 20))
    starts = np.flatnonzero(np.diff(values)) + 1  # equal values stay together
    few = len(starts) < 12
    fewest = _FEWEST if few else max(len(values) // count, _FEWEST)
    if few and space.rows.weights is not None:
        fewest = 2  # such rows are usually counts
    cuts = [0]
    while (i := int(starts.searchsorted(cuts[-1] + fewest))) < len(starts):
        if len(values) - starts[i] < max(fewest // 2, min(fewest, _FEWEST)):
            break
        cuts.append(int(starts[i]))
    return np.searchsorted(values[cuts[1:]], x.values, side="right")

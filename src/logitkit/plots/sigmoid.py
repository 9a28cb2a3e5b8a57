"""The probability along one variable, with its confidence band and the rates observed."""

from itertools import product
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import probabilities
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.space import Space
from logitkit.plots.variables import Variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 200
_FEWEST = 5  # rows in a group, so that a point never gives a row away
_Z = NormalDist().inv_cdf(0.975)


def draw(space: Space, name: Any, covariance: np.ndarray | None, ax: "Axes | None") -> "Axes":
    (x,) = space.choose(name)
    classes = space.model.classes
    binary = len(classes) == 2
    grid = np.arange(len(x.levels), dtype=float) if x.levels else x.grid(_POINTS)
    p, low, high = _curves(space, x, grid, covariance)
    places, rates, fitted = _observed(space, x)
    if x.levels and binary:
        places = places + 0.15  # beside the model's point, not on it
    ax = style.axes(ax, (6.8, 4.8))
    handles: list[Any] = []
    for i in range(p.shape[1]):
        shift = 0.5 * ((i + 0.5) / p.shape[1] - 0.5) if x.levels else 0.0
        if x.levels:
            (curve,) = ax.plot(grid + shift, p[:, i], linestyle="", **style.marker(i))
            band: Any = ax.vlines(grid + shift, low[:, i], high[:, i], color=style.color(i))
        else:
            (curve,) = ax.plot(grid, p[:, i], **style.line(i))
            band = ax.fill_between(grid, low[:, i], high[:, i], color=style.color(i), alpha=0.18, linewidth=0)
        look = style.marker(i) | ({"color": style.INK} if binary else {})
        (dots,) = ax.plot(places + shift, rates[:, i], linestyle="", markersize=5.5, fillstyle="none", **look)
        handles.append(curve if binary else (curve, dots))
    notes, has_band = [space.note(x)], bool(np.isfinite(low).any())
    if binary:
        entries = {"Model": curve, "95% confidence": band if has_band else None}
        entries["Observed rate"] = dots if len(places) else None
        if len(space.names) > 1 and len(places):
            # The groups differ in the other variables too, so these, not the curve, should match the rates.
            entries["Model, on the same rows"] = ax.plot(places, fitted[:, 0], "+", color=style.color(1))[0]
        labels = [label for label, handle in entries.items() if handle]
        handles = [entries[label] for label in labels]
    else:
        labels = [spell(label) for label in classes]
        notes.append("Hollow points are observed rates" + ("; 95% confidence is shown." if has_band else "."))
    if covariance is not None and (np.isnan(low) & ~np.isnan(p)).any():
        notes.append("No interval where an estimate is infinite.")
    top = float(np.nanmax([*p.ravel(), *high.ravel(), *rates.ravel(), 1e-12]))
    top = 1.0 if top > 0.3 else 1.15 * top  # a rare event would be a flat line along the floor
    ax.set_ylim(-0.03 * top, 1.03 * top)
    if x.levels:
        ax.set_xlim(x.span)
    x.mark(ax.xaxis)
    subject = f"P({space.event()})" if binary else f"Probability of each {space.model.outcome}"
    style.label(ax, f"{subject} by {x.name}", x.name, "Probability", " ".join(filter(None, notes)))
    style.legend_beside(ax, handles, labels)
    return ax


def _curves(space: Space, x: Variable, grid: np.ndarray, covariance: np.ndarray | None) -> list[np.ndarray]:
    """The probability and the ends of its interval, with a column for the event or for each class."""
    z = space.scores({x.name: grid})
    if z.ndim == 1:
        logits, slopes = z[:, None], np.ones((len(z), 1, 1))
    else:
        # A class's log-odds are its score less the log-sum-exp of its rivals'.
        own = np.eye(z.shape[1], dtype=bool)
        rivals = np.where(own, -np.inf, np.nan_to_num(z)[:, None, :])
        pooled = np.logaddexp.reduce(rivals, axis=-1)
        logits, slopes = z - pooled, own - np.exp(rivals - pooled[..., None])
    margin = np.full(logits.shape, np.nan)
    coef, thresholds = space.model.coef, space.model.thresholds
    if covariance is not None and thresholds is not None:
        slopes, covariance, coef = _by_cut(logits, covariance, coef, thresholds)
    if covariance is not None:
        for start in range(0, len(grid), _POINTS):
            part = slice(start, start + _POINTS)
            rows = space.design_rows({x.name: grid[part]})
            margin[part] = _Z * _errors(rows, slopes[part], covariance, coef)
    return [0.5 + 0.5 * np.tanh(0.5 * ends) for ends in (logits, logits - margin, logits + margin)]


def _by_cut(
    logits: np.ndarray, covariance: np.ndarray, coef: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An ordinal model as one linear predictor for each cut, with the slopes of `logits` in those."""
    cuts, size = len(thresholds), len(coef)
    places = np.column_stack([size + np.arange(cuts), np.tile(np.arange(1, size), (cuts, 1))]).ravel()
    signs = np.where(places < size, -1.0, 1.0)
    slopes = np.ones((len(logits), 1, 1))
    if cuts > 1:
        p = 0.5 + 0.5 * np.tanh(0.5 * logits)
        under = p.cumsum(axis=1)[:, None, :-1]
        bounds = np.eye(cuts + 1, cuts) - np.eye(cuts + 1, cuts, -1)
        slopes = bounds * under * (1 - under) / np.maximum(p * (1 - p), 1e-12)[..., None]
    by_cut = (signs * np.append(coef, thresholds)[places]).reshape(cuts, size).T
    return slopes, covariance[np.ix_(places, places)] * np.outer(signs, signs), by_cut


def _errors(rows: np.ndarray, slopes: np.ndarray, covariance: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Standard errors of the log-odds by the delta method; NaN at rows that use an infinite estimate."""
    size, classes = rows.shape[1], slopes.shape[2]
    blocks = covariance.reshape(classes, size, classes, size)
    variance = np.zeros(slopes.shape[:2])
    for a, b in product(range(classes), repeat=2):
        between = ((rows @ np.nan_to_num(blocks[a, :, b])) * rows).sum(axis=1)
        variance += slopes[..., a] * slopes[..., b] * between[:, None]
    # An aliased coefficient has no variance either, but is held at zero.
    infinite = (np.isnan(covariance.diagonal()) & (coef.T.ravel() != 0)).reshape(classes, size).any(axis=0)
    variance[rows[:, infinite].any(axis=1)] = np.nan
    return np.sqrt(np.where(variance > 0, variance, np.nan))


def _observed(space: Space, x: Variable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For groups of rows with like values: the mean value, the observed rates and the mean predictions."""
    rows, classes = space.rows, len(space.model.classes)
    low, high = x.span
    weights = ((x.values >= low) & (x.values <= high)) * (1.0 if rows.weights is None else rows.weights)
    groups = x.values.astype(np.intp) if x.levels else _groups(space, x)
    totals, members = np.bincount(groups, weights), np.bincount(groups, weights > 0)
    kept = (members > 1) & (np.maximum(totals, members) >= _FEWEST)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, weights * values)[kept] / totals[kept]

    rates = np.column_stack([mean(rows.y == k) for k in range(classes == 2, classes)])
    if classes > 2 or len(space.names) == 1:
        return mean(x.values), rates, rates[:, :0]
    return (
        mean(x.values),
        rates,
        mean(probabilities(space.model.link(rows.predictor(space.model.coef))))[:, None],
    )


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

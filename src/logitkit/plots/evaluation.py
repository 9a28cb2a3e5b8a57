"""Pictures of an evaluation. With several classes, each is drawn against the rest."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.formula.levels import spell
from logitkit.inference.evaluation import Evaluation
from logitkit.plots import style
from logitkit.plots.bands import Z95

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SQUARE = (5.6, 5.2)
_UNIT = (-0.02, 1.02)
_DETAIL = 600  # steps across a plot; finer ones are too small to see
_GUIDE: dict[str, Any] = {"color": style.GREY, "linewidth": 1, "linestyle": ":", "zorder": 1.5}


def roc(result: Evaluation, ax: "Axes | None") -> "Axes":
    ax = style.axes(ax, _SQUARE)
    handles, labels = [], []
    for i, (prefix, one) in enumerate(_sides(result)):
        handles += ax.plot(*_thin(*one.roc[:2]), **style.line(i))
        low, high = one.auc_ci
        interval = "" if prefix or math.isnan(low) else f" (95%: {low:.3f} to {high:.3f})"
        labels.append(f"{prefix}AUC {_figure(one.auc)}{interval}")
    handles += ax.plot([0, 1], [0, 1], **_GUIDE)
    ax.set(xlim=_UNIT, ylim=_UNIT)
    style.label(ax, "ROC curve", "False positive rate", "True positive rate", _note(result))
    style.legend_beside(ax, handles, [*labels, "Chance"], "lower right")
    return ax


def precision_recall(result: Evaluation, ax: "Axes | None") -> "Axes":
    ax = style.axes(ax, _SQUARE)
    handles, labels = [], []
    for i, (prefix, one) in enumerate(_sides(result)):
        recall, precision, _ = one.precision_recall
        steps = _thin(np.append(0, recall), np.append(precision[0], precision))
        handles += ax.plot(*steps, drawstyle="steps-pre", **style.line(i))
        labels.append(f"{prefix}{'AP' if prefix else 'Average precision'} {_figure(one.average_precision)}")
    if len(result.classes) == 2:
        handles.append(ax.axhline(precision[-1], **_GUIDE))
        labels.append(f"Chance ({precision[-1]:.3g})")
    ax.set(xlim=_UNIT, ylim=_UNIT)
    across, up = "Recall (share of events flagged)", "Precision (share of flags that are right)"
    style.label(ax, "Precision and recall", across, up, _note(result))
    style.legend_beside(ax, handles, labels)
    return ax


def calibration(result: Evaluation, ax: "Axes | None") -> "Axes":
    ax = style.axes(ax, _SQUARE)
    handles, labels, top = [], [], 1e-12
    for i, (prefix, one) in enumerate(_sides(result)):
        groups = one.calibration
        handles += ax.plot(groups.predicted, groups.observed, **style.line(i) | style.marker(i))
        labels.append(prefix.removesuffix(": ") or "Groups of rows, with 95% intervals")
        top = max(top, groups.predicted.max(), groups.observed.max())
        if not prefix:
            low, high = _wilson(groups.observed, groups.size)
            ax.vlines(groups.predicted, low, high, color=style.color(i), linewidth=1, alpha=0.6)
            top = max(top, high.max())
    handles += ax.plot([0, 1], [0, 1], **_GUIDE)
    limits = np.multiply(_UNIT, 1 if top > 0.5 else 1.1 * top)  # rare events would huddle in a corner
    ax.set(xlim=limits, ylim=limits)
    style.label(ax, "Calibration", "Mean predicted probability", "Observed rate", _note(result))
    style.legend_beside(ax, handles, [*labels, "Perfect"])
    return ax


def threshold(result: Evaluation, ax: "Axes | None") -> "Axes":
    ax = style.axes(ax)
    handles, labels = [], []
    for i, (prefix, one) in enumerate(_sides(result)):
        # The cost changes only as the threshold passes a row's probability.
        edges, cost = np.concatenate([[0], one.roc.threshold[:0:-1], [1]]), one.cost_curve.cost
        (curve,) = ax.plot(*_thin(edges, np.append(cost[0], cost)), drawstyle="steps-pre", **style.line(i))
        look = style.marker(i) | {"markeredgecolor": style.INK, "markersize": 8, "clip_on": False}
        (best,) = ax.plot(one.best_threshold, one.best_cost, linestyle="", zorder=3, **look)
        handles.append((curve, best))
        labels.append(f"{prefix or 'Least cost: '}{one.best_cost:.3g} at {one.best_threshold:.3g}")
    costs = result.costs
    handles.append(ax.axvline(costs.threshold, **_GUIDE))
    labels.append(f"Best if calibrated: {costs.threshold:.3g}")
    ax.set_xlim(_UNIT)
    if 0 < 50 * max(one.best_cost for _, one in _sides(result)) < ax.dataLim.y1:
        ax.set_yscale("log")  # or the dip of a rare event would be lost along the floor
    else:
        ax.set_ylim(bottom=0)
    prices = f"A false positive costs {costs.false_positive:g} and a false negative {costs.false_negative:g}."
    style.label(ax, "Cost against threshold", "Threshold", "Mean cost a row", f"{_note(result)} {prices}")
    style.legend_beside(ax, handles, labels)
    return ax


def _sides(result: Evaluation) -> list[tuple[str, Evaluation]]:
    """The two-class evaluations to draw, each with the start of its line in the legend."""
    if len(result.classes) == 2:
        return [("", result)]
    return [(f"{spell(label)}: ", one) for label, one in result.by_class.items()]


def _note(result: Evaluation) -> str:
    rows = f"the {result.n:,} training rows" if result.training else f"{result.n:,} rows"
    if len(result.classes) == 2:
        return f"On {rows}. Event: {spell(result.classes[1])}."
    return f"On {rows}. Each class against the rest."


def _figure(value: float) -> str:
    return "undefined (one class only)" if math.isnan(value) else f"{value:.3f}"


def _thin(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each run of points within one cell of a fine grid, only the first and the last."""
    if len(x) <= _DETAIL:
        return x, y
    leaves = np.zeros(len(x) - 1, bool)
    for values in map(np.nan_to_num, (x, y)):
        cells = np.floor(values * (_DETAIL / (values.max() or 1)))
        leaves |= cells[1:] != cells[:-1]
    kept = np.append(leaves, True) | np.append(True, leaves)
    return x[kept], y[kept]


def _wilson(rate: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a rate, which has width even at 0 and 1."""
    pull = Z95**2 / size
    margin = np.sqrt(pull * np.maximum(rate * (1 - rate), 0) + pull**2 / 4)
    return (rate + pull / 2 - margin) / (1 + pull), (rate + pull / 2 + margin) / (1 + pull)

"""Odds ratios and their intervals, a row for each term."""

import math
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.model import Model
from logitkit.plots import style
from logitkit.plots.space import Training, moments

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_WIDEST = math.log(1e4)  # one wild ratio must not squash the others against 1
_LONGEST_NAME = 48


class _Estimates(NamedTuple):
    """Log odds ratios, with a row for the event or for each class but the baseline."""

    terms: list[str]
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def _estimates(model: Model, training: Training, table: "pd.DataFrame | None") -> _Estimates:
    if table is None:
        terms, value = training.names, np.atleast_2d(model.coef[1:].T)
        low = high = np.full(value.shape, np.nan)
    else:
        size, first = len(training.names) + training.intercept, int(training.intercept)
        terms = table.index.get_level_values(-1)[first:size].tolist()
        columns = table.reindex(columns=["estimate", "conf_low", "conf_high"]).to_numpy().T
        if model.thresholds is not None or model.conditional:
            return _Estimates(terms, *columns[:, None, :size])
        value, low, high = columns.reshape(3, -1, size)[..., first:]
    if len(value) == len(model.classes):  # a penalised fit has estimates for the baseline too
        value, low, high = value[1:] - value[0], low[1:], high[1:]
    return _Estimates(terms, value, low, high)


def draw(
    model: Model, training: Training, table: "pd.DataFrame | None", level: float, top: int, ax: "Axes | None"
) -> "Axes":
    if not (isinstance(top, Integral) and top > 0):
        raise OptionError(f"`top` must be a whole number above zero, not {top!r}.")
    found = _estimates(model, training, table)
    chosen, choice_note = _choose(found, training, top)
    term, group = np.divmod(chosen, len(found.value))
    value, low, high = (numbers.T.ravel()[chosen] for numbers in found[1:])
    names = [_shorten(found.terms[i]) for i in term]
    several = model.coef.ndim == 2
    if several:
        names = [f"{name}: {spell(model.classes[k + 1])}" for name, k in zip(names, group, strict=True)]

    ax = style.axes(ax, (7.4, 1.7 + 0.27 * max(len(chosen), 3)))
    left, right = _limits(np.concatenate([value, low, high]))
    rows = np.arange(len(chosen))
    ax.set(xscale="log", xlim=np.exp([left, right]), ylim=(max(len(rows), 1) - 0.4, -0.6))
    ax.axvline(1, color=style.GREY, linewidth=1)
    inset = 0.015 * (right - left)
    for k in np.unique(group).tolist():
        mine, look_of = group == k, k + several  # a class keeps its colour in every plot
        ranged = mine & ~np.isnan(low) & ~np.isnan(high)
        ends = np.exp(np.clip([low[ranged], high[ranged]], left, right))
        ax.hlines(rows[ranged], *ends, color=style.color(look_of))
        for shape, where in {
            "<": value < left,
            ">": value > right,
            "": (value >= left) & (value <= right),
        }.items():
            if (shown := mine & where).any():
                look = style.marker(look_of) | ({"marker": shape, "fillstyle": "none"} if shape else {})
                at = value[shown].clip(left + inset, right - inset)
                ax.plot(np.exp(at), rows[shown], linestyle="", markersize=6, **look)
    _ticks(ax, right - left)
    ax.set_yticks(rows, names, fontsize=9.5)
    style.literal(ax.get_yticklabels())
    ax.tick_params(axis="y", length=0)
    for row, numbers in enumerate(zip(value, low, high, strict=True)):
        place = ("axes fraction", "data")
        ax.annotate(_in_words(*numbers), (1.02, row), xycoords=place, va="center", size=8.5, color=style.INK)

    outcome, (baseline, event, *more) = model.outcome, map(spell, model.classes)
    title = f"Odds of each {outcome} against {baseline}" if more else f"Odds of {outcome} = {event}"
    if model.thresholds is not None:
        title = f"Odds of a higher {outcome}"
    interval = f" with {100 * level:g}% interval" if np.isfinite(low).any() else ""
    note = choice_note if len(chosen) else "The model has no terms but the intercept."
    style.label(ax, title, f"Odds ratio{interval} (log scale)", note=note)
    return ax


def _choose(found: _Estimates, training: Training, top: int) -> tuple[np.ndarray, str]:
    """Which estimates to draw, counting term by term, and a note if that is not all."""
    value, low, high = (numbers.T.ravel() for numbers in found[1:])
    if len(value) <= top:
        return np.arange(len(value)), ""
    if np.isfinite(low).any():
        strength, kind = np.where(np.isinf(value), np.inf, np.abs(value) / (high - low)), "clearest"
    else:
        # Size alone would favour rare levels, and pass over numbers in small units.
        spreads = moments(training.rows)[1][1:].repeat(len(found.value))
        strength, kind = np.abs(value) * np.where(np.isinf(value), 1, spreads), "strongest"
    chosen = np.argsort(-strength, kind="stable")[:top]  # NaN sorts last
    return np.sort(chosen), f"The {top} {kind} of {len(value):,} effects."


def _limits(logs: np.ndarray) -> tuple[float, float]:
    finite = logs[np.isfinite(logs)].clip(-_WIDEST, _WIDEST)
    low, high = finite.min(initial=0), finite.max(initial=0)
    margin = 0.07 * (high - low) or 1.0
    return low - margin * (1 + 2 * (-np.inf in logs)), high + margin * (1 + 2 * (np.inf in logs))


def _ticks(ax: "Axes", width: float) -> None:
    """Plain numbers, about six of them, where a log axis would write powers of ten or nothing."""
    from matplotlib import ticker

    if width < 1.6:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
    else:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if width < 6 else (1,), numticks=7))
    ax.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:.10g}"))
    ax.xaxis.set_minor_locator(ticker.NullLocator())


def _shorten(name: str) -> str:
    """Cut from the middle, since the end tells one level or power from the next."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _in_words(value: float, low: float, high: float) -> str:
    if math.isnan(value):
        return "left out (aliased)"
    if math.isinf(value):
        return f"{'infinite' if value > 0 else 'zero'} (separated)"
    # Near 1 the digits that matter come after the zeros or nines.
    size = max(abs(log) for log in (value, low, high) if not math.isnan(log))
    digits = 3 if size > 0.1 or not size else min(2 - math.floor(math.log10(size)), 9)
    ratio, first, last = (_ratio(log, digits) for log in (value, low, high))
    return ratio if math.isnan(low) else f"{ratio} ({first} to {last})"


def _ratio(log: float, digits: int) -> str:
    return f"exp({log:.3g})" if abs(log) > 700 else f"{math.exp(log):#.{digits}g}".rstrip(".")

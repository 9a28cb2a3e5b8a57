"""Two variables: the rows, the regions given to each class, and the boundary between them."""

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.space import Space
from logitkit.plots.variables import Variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 240
_MOST_POINTS = 2_000
_FEWEST_OF_A_CLASS = 100
_CONTOURS = (0.1, 0.25, 0.5, 0.75, 0.9)


def draw(space: Space, x_name: Any, y_name: Any, threshold: float, ax: "Axes | None") -> "Axes":
    classes = space.model.classes
    if not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise OptionError(f"`threshold` must lie between 0 and 1, such as 0.3, not {threshold!r}.")
    if len(classes) > 2 and threshold != 0.5:
        raise OptionError(f"`threshold` needs two classes, but the model has {len(classes)}. Leave it out.")
    x, y = space.choose(x_name, y_name)
    xs, ys, z = space.mesh(x, y, _GRID, margin=0.06)
    ax = style.axes(ax, (6.8, 5.4))
    ax.grid(False)
    handles, sample_note = _scatter(ax, space, x, y)
    labels = [f"{space.model.outcome} = {spell(label)}" for label in classes]
    notes = [space.note(x, y), sample_note]
    if len(classes) == 2:
        _contours(ax, xs, ys, z, threshold)
        lead = z - _logit(threshold)
        _shade(ax, xs, ys, -lead, 0)
        _shade(ax, xs, ys, lead, 1)
        if _outline(ax, xs, ys, lead):
            handles += ax.plot([], [], color=style.INK, linewidth=1.8)
            labels.append(f"P = {threshold:g}")
        else:
            notes.append(f"The probability does not cross {threshold:g} here.")
        title = f"Decision boundary and contours of P({space.event()})"
    else:
        runner_up, best = np.moveaxis(np.sort(z)[..., -2:], -1, 0)
        for k in range(len(classes)):
            lead = z[..., k] - np.where(z[..., k] == best, runner_up, best)
            _shade(ax, xs, ys, lead, k)
            _outline(ax, xs, ys, lead)
        title = f"Likeliest class of {space.model.outcome}"
    ax.set(xlim=(xs[0, 0], xs[0, -1]), ylim=(ys[0, 0], ys[-1, 0]))
    x.mark(ax.xaxis)
    y.mark(ax.yaxis)
    style.label(ax, title, x.name, y.name, " ".join(filter(None, notes)))
    for handle in style.legend_beside(ax, handles, labels).legend_handles[: len(classes)]:
        handle.set(alpha=1, sizes=[30])
    return ax


def _logit(p: float) -> float:
    return float(np.log(p / (1 - p)))


def _crosses(z: np.ndarray, level: float) -> bool:
    return bool((z < level).any() and (z > level).any())


def _shade(ax: "Axes", xs: np.ndarray, ys: np.ndarray, lead: np.ndarray, k: int) -> None:
    if (lead > 0).any():
        ax.contourf(xs, ys, lead, [0, 2 * np.nanmax(lead)], colors=[style.color(k)], alpha=0.11, zorder=0)


def _outline(ax: "Axes", xs: np.ndarray, ys: np.ndarray, lead: np.ndarray) -> bool:
    """Traced in log-odds, where a straight boundary is exact however steep the probability is."""
    if crosses := _crosses(lead, 0):
        ax.contour(xs, ys, lead, [0], colors=style.INK, linewidths=1.8, zorder=4).set_gid("boundary")
    return crosses


def _contours(ax: "Axes", xs: np.ndarray, ys: np.ndarray, z: np.ndarray, threshold: float) -> None:
    levels = {_logit(p): f"{p:g}" for p in _CONTOURS if abs(p - threshold) > 0.04 and _crosses(z, _logit(p))}
    if np.count_nonzero(np.abs(z) < _logit(0.9)) < 0.03 * z.size and _crosses(z, 0):
        return  # a cliff, as under separation: they would pile up on the boundary
    if levels:
        look: dict[str, Any] = {"colors": style.GREY, "linewidths": 0.8, "linestyles": "dashed", "zorder": 3}
        ax.contour(xs, ys, z, list(levels), **look).clabel(fmt=levels, fontsize=8.5, colors=style.INK)


def _scatter(ax: "Axes", space: Space, x: Variable, y: Variable) -> tuple[list[Any], str]:
    """Draw the rows, or a sample in which even a rare class shows. Gives each class's points and a note."""
    codes, weights = space.rows.y, space.rows.weights
    counts = np.bincount(codes if weights is None else codes[weights > 0], minlength=len(space.model.classes))
    sample, random = space.sample[:_MOST_POINTS], np.random.default_rng(0)
    spreads = [x.jitter(), y.jitter()]
    handles, shown, topped_up = [], 0, False
    for k, count in enumerate(counts):
        rows = sample[codes[sample] == k]
        if len(rows) < (fewest := min(count, _FEWEST_OF_A_CLASS, _MOST_POINTS // (2 * len(counts)) + 1)):
            members = np.flatnonzero((codes == k) & (True if weights is None else weights > 0))
            rows, topped_up = random.choice(members, fewest, replace=False), True
        crowd = ((len(rows) + len(sample) / 4) / (1.25 * _MOST_POINTS)) ** 0.5
        area = 34 - 25 * crowd
        if weights is not None:
            area *= (weights[rows] / weights[sample].mean()).clip(0.15, 8)
        shifts = random.uniform(-1, 1, (len(rows), 2)) * spreads
        # The rarer class lies on top.
        look = {"linewidths": 0, "alpha": 1 - 0.55 * crowd, "zorder": 2 - count / counts.sum()}
        across, up = x.values[rows] + shifts[:, 0], y.values[rows] + shifts[:, 1]
        handles.append(ax.scatter(across, up, area, **look, **style.marker(k)))
        shown += len(rows)
    notes = ["Points are jittered."] * any(spreads)
    if shown < counts.sum():
        notes.append(f"A sample of {shown:,} of {counts.sum():,} rows{', rare classes boosted' * topped_up}.")
    return handles, " ".join(notes)

"""The probability over two variables: a surface on 3D axes, a shaded map on flat ones."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.engine import probabilities
from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.bands import expit
from logitkit.plots.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 61
_SIZE = (6.8, 5.6)


def surface(
    coefficients: Sequence[float],
    x: tuple[float, float] | None = None,
    y: tuple[float, float] | None = None,
    *,
    names: tuple[str, str] = ("x0", "x1"),
    ax: "Axes | None" = None,
) -> "Axes":
    """The probability surface of an intercept and two slopes, such as `(-15, 0.2, 0.2)`.

    `x` and `y` are ranges, as (low, high). By default they show the whole rise from 0 to 1.
    """
    intercept, *slopes = _numbers(coefficients, 3, "`coefficients` must be an intercept and two slopes")
    grids = []
    for option, span, slope in zip("xy", (x, y), slopes, strict=True):
        if span is None:
            middle = -intercept / np.count_nonzero(slopes) if slope else 0.0
            span = ((middle - 5) / slope, (middle + 5) / slope) if slope else (-1, 1)
        low, high = sorted(_numbers(span, 2, f"`{option}` must be a range, as (low, high)"))
        if low == high:
            raise OptionError(f"`{option}` must have two different ends, not {span!r}.")
        grids.append(np.linspace(low, high, _GRID))
    xs, ys = np.meshgrid(*grids)
    ax = style.axes(ax, _SIZE, three_d=True)
    _binary(ax, xs, ys, intercept + slopes[0] * xs + slopes[1] * ys)
    terms = "".join(
        f" {'-' if b < 0 else '+'} {abs(b):g} {name}" for b, name in zip(slopes, names, strict=True)
    )
    style.label(ax, f"P = sigmoid({intercept:g}{terms})", *names)
    return ax


def draw(space: Space, x_name: Any, y_name: Any, ax: "Axes | None") -> "Axes":
    x, y = space.choose(x_name, y_name)
    xs, ys, z = space.mesh(x, y, _GRID)
    ax = style.axes(ax, _SIZE, three_d=True)
    if z.ndim == 2:
        title = f"P({space.event()})"
        _binary(ax, xs, ys, z)
    else:
        title = f"Probability of the likeliest class of {space.model.outcome}"
        _multinomial(ax, xs, ys, z, space.model.classes)
    x.mark(ax.xaxis)
    y.mark(ax.yaxis)
    style.label(ax, title, x.name, y.name, space.note(x, y))
    return ax


def _numbers(values: Any, count: int, rule: str) -> list[float]:
    try:
        numbers = np.asarray(values, np.float64).reshape(count)
    except (TypeError, ValueError):
        numbers = np.full(count, np.nan)
    if not np.isfinite(numbers).all():
        raise OptionError(f"{rule}: {count} finite numbers, not {values!r}.")
    return list(numbers.tolist())


def _binary(ax: Any, xs: np.ndarray, ys: np.ndarray, z: np.ndarray) -> None:
    p = expit(z)
    if ax.name == "3d":
        look = {"cmap": "viridis", "vmin": 0, "vmax": 1, "edgecolor": "#FFFFFF30", "linewidth": 0.2}
        ax.plot_surface(xs, ys, p, rstride=1, cstride=1, **look)
        _frame(ax, p)
    else:
        shading = ax.contourf(xs, ys, p, np.linspace(0, 1, 11), cmap="viridis")
        ax.figure.colorbar(shading, ax=ax, label="Probability")


def _multinomial(ax: Any, xs: np.ndarray, ys: np.ndarray, z: np.ndarray, classes: Sequence[Any]) -> None:
    from matplotlib.colors import to_rgba_array
    from matplotlib.patches import Patch

    shares = probabilities(np.nan_to_num(z).reshape(-1, len(classes))).reshape(z.shape)
    best, p = shares.argmax(axis=-1), np.where(np.isnan(z[..., 0]), np.nan, shares.max(axis=-1))
    colors = to_rgba_array([style.color(k) for k in range(len(classes))])[best]
    if ax.name == "3d":
        ax.plot_surface(xs, ys, p, rstride=1, cstride=1, facecolors=colors, linewidth=0.2)
        _frame(ax, p)
    else:
        colors[..., 3] = 0.6 * np.nan_to_num(p)
        ax.pcolormesh(xs, ys, colors)
        ax.contour(xs, ys, p, 5, colors=style.INK, linewidths=0.7).clabel(fontsize=8)
    present = np.unique(best).tolist()
    patches = [Patch(color=style.color(k)) for k in present]
    style.legend_beside(ax, patches, [spell(classes[k]) for k in present])


def _frame(ax: Any, p: np.ndarray) -> None:
    """Look from the lowest corner, so that the slope faces the reader."""
    corners = np.nan_to_num([p[0, 0], p[0, -1], p[-1, -1], p[-1, 0]], nan=1)
    ax.view_init(elev=24, azim=-115 + 90 * int(corners.argmin()))
    ax.set(zlim=(0, 1), zlabel="Probability")
    ax.locator_params(nbins=5)
    ax.zaxis.set_rotate_label(False)
    ax.zaxis.label.set_rotation(90)
    ax.set_box_aspect(None, zoom=0.9)

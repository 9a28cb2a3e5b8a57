"""`path.plot`: estimates and losses against the penalty."""

from typing import TYPE_CHECKING, Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula.levels import spell
from logitkit.plots import style
from logitkit.plots.space import moments
from logitkit.sources import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from logitkit.fitting import PenaltyPath

_MOST_LINES = 500


class PathPlots:
    """A path's plots. Each draws on `ax`, or on a new figure, and returns the axes."""

    def __init__(self, path: "PenaltyPath", rows: Rows, intercept: bool) -> None:
        self._path, self._rows, self._intercept = path, rows, intercept

    def coefficients(self, *, top: int = 8, ax: "Axes | None" = None) -> "Axes":
        """Each estimate against the penalty. The `top` that are largest along the path are named.

        Each is multiplied by its column's standard deviation, so that all share one scale.
        """
        if not (isinstance(top, int) and top >= 0):
            raise OptionError(f"`top` must be a whole number, zero or more, not {top!r}.")
        table, penalties = self._path.coefficients, self._path.penalties
        if self._intercept:
            table = table[table.index.get_level_values("term") != "Intercept"]
        spreads = np.resize(moments(self._rows)[1][1:], len(table))  # again for each class
        values = np.where(np.isfinite(table.to_numpy()), table.to_numpy(), np.nan) * spreads[:, None]
        sizes = np.nansum(np.abs(values), axis=1)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        named, others = order[:top], order[top:_MOST_LINES]
        ax = style.axes(ax, (7.4, 4.4))
        if len(others):
            ax.plot(penalties, values[others].T, color="#C8C8C8", linewidth=0.7)
        ax.axhline(0, color=style.GREY, linewidth=0.8)
        lines = [ax.plot(penalties, values[j], **style.line(i))[0] for i, j in enumerate(named)]
        keys = table.index[named]
        names = [f"{key[1]} ({spell(key[0])})" if isinstance(key, tuple) else key for key in keys]
        self._penalty_axis(ax)
        if lines:
            style.legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1.01, 1))
        note = f"Grey: {len(others):,} more of the {len(order):,} that leave zero." if len(others) else ""
        style.label(
            ax, "Estimates along the path", ax.get_xlabel(), "Estimate for one standard deviation", note
        )
        return ax

    def loss(self, *, ax: "Axes | None" = None) -> "Axes":
        """The log loss against the penalty: on the training rows, and held out if there were folds."""
        path, ax = self._path, style.axes(ax)
        if path.cv_loss is not None and path.cv_std_error is not None:
            low, high = path.cv_loss - path.cv_std_error, path.cv_loss + path.cv_std_error
            ax.plot(path.penalties, path.cv_loss, label="Held out, ± one standard error", **style.line(0))
            ax.fill_between(path.penalties, low, high, color=style.color(0), alpha=0.18, linewidth=0)
        ax.plot(path.penalties, path.table().train_loss.to_numpy(), label="Training rows", **style.line(1))
        self._penalty_axis(ax)
        style.legend(ax)
        note = "" if path.best is None else f"best = {path.best:.4g}, one_se = {path.one_se:.4g}"
        style.label(ax, "Loss along the path", ax.get_xlabel(), "Log loss", note)
        return ax

    def _penalty_axis(self, ax: Any) -> None:
        """Strong penalties on the left, so that the model grows from left to right."""
        path = self._path
        if path.penalties[-1] > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=path.penalties[path.penalties > 0].min(initial=1.0))
        ax.xaxis.set_inverted(True)
        ax.set_xlabel("Penalty, from strong to weak")
        for name, value, side in (("best", path.best, 1), ("one_se", path.one_se, -1)):
            if value is not None:
                ax.axvline(value, color=style.GREY, linewidth=0.9, linestyle="--" if side > 0 else ":")
                place = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points", "va": "top"}
                look = {"ha": "left" if side > 0 else "right", "size": 8.5, "color": style.GREY}
                ax.annotate(name, (value, 1), (3 * side, -1), **place, **look)

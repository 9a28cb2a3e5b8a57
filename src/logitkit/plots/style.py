"""The look that all plots share. It is set on each artist, so Matplotlib's settings stay the user's."""

from collections.abc import Iterable, Sequence
from functools import cache
from textwrap import wrap
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from logitkit.errors import OptionError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.text import Text

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">")
LINES = ("-", "--", "-.", ":")
INK, GREY, FAINT = "#222222", "#666666", "#E6E6E6"

_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC"),
    *("Hiragino Sans GB", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "SimHei"),
    *("Arial Unicode MS", "Droid Sans Fallback"),
)


def color(i: int) -> str:
    return COLORS[i % len(COLORS)]


def line(i: int) -> dict[str, Any]:
    """Keywords for the i-th line of a plot. Its dashes differ too, so that colour is never the only cue."""
    return {"color": color(i), "linestyle": LINES[i % len(LINES)], "linewidth": 1.8}


def marker(i: int) -> dict[str, Any]:
    """Keywords for the i-th set of points."""
    return {"color": color(i), "marker": MARKERS[i % len(MARKERS)]}


def axes(ax: "Axes | None" = None, size: tuple[float, float] = (6.4, 4.4), three_d: bool = False) -> Any:
    """The axes given, or those of a new figure of `size` inches."""
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
        ax = figure.add_subplot(projection="3d" if three_d else None)
    elif not hasattr(ax, "plot"):
        raise OptionError(f"`ax` must be one set of Matplotlib axes, not a {type(ax).__name__}.")
    if ax.name != "3d":
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(True, color=FAINT, linewidth=0.7)
        ax.set_axisbelow(True)
    return ax


def literal(texts: Iterable["Text"]) -> None:
    """Make these show as typed: `$` starts no mathematics, and Chinese finds a font."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        if not text.get_text().isascii():
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *_cjk_font()])))


def label(ax: "Axes", title: str = "", x: str = "", y: str = "", note: str = "") -> None:
    """Name a plot and its axes, literally. The `note` goes under the title, in small print."""
    texts = [ax.set_xlabel(x), ax.set_ylabel(y)]
    lines = [part for paragraph in note.splitlines() for part in _wrap(ax, paragraph)]
    if lines:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
        texts.append(ax.annotate("\n".join(lines), (0.5, 1), (0, 5), ha="center", size=8.5, c=GREY, **place))
    literal([*texts, ax.set_title(title, fontsize=11.5, pad=9 + 12 * len(lines))])


def legend(
    ax: "Axes", handles: Sequence[Any] | None = None, labels: Sequence[str] | None = None, **options: Any
) -> "Legend":
    """A literal legend, by default of each labelled artist. Give `labels` where one may start with `_`."""
    if handles is None:
        handles = ax.get_legend_handles_labels()[0]
    labels = [str(handle.get_label()) for handle in handles] if labels is None else labels
    look: dict[str, Any] = {"fontsize": 9, "framealpha": 0.9, "edgecolor": FAINT}
    box = ax.legend(handles, labels, **look | options)
    literal([*box.get_texts(), box.get_title()])
    return box


def legend_beside(ax: "Axes", handles: Sequence[Any], labels: Sequence[str], loc: str = "best") -> Any:
    """A legend where it hides least: inside the axes if it is short, else to their right."""
    if len(handles) <= 4:
        return legend(ax, handles, labels, loc=loc)
    columns = -(-len(handles) // 20)
    return legend(ax, handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns)


def _wrap(ax: "Axes", text: str) -> list[str]:
    """Lines of small print that fit across the axes."""
    wide = sum(east_asian_width(letter) in "WF" for letter in text) / max(len(text), 1)
    width = max(int(ax.bbox.width / ax.figure.dpi * 15 / (1 + wide)), 30)
    return wrap(text, width, break_long_words=False, break_on_hyphens=False)


@cache
def _cjk_font() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in installed][:1]

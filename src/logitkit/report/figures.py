"""Plots as inline SVG."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import Any

from markupsafe import Markup

_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "logitkit"}  # text stays text; ids repeat run to run
_settings_lock = threading.Lock()  # Matplotlib's settings are global


def svg(draw: Callable[..., Any], width: float = 4.8, height: float = 3.9) -> Markup:
    """What `draw(ax=...)` draws, in the default style. Matplotlib escapes the text."""
    from matplotlib import style
    from matplotlib.figure import Figure

    out = io.StringIO()
    with _settings_lock, style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The browser draws the text, so it does not matter which glyphs Matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(out, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    text = out.getvalue()
    return Markup(text[text.index("<svg") :])

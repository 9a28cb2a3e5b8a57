"""Fill the templates."""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from logitkit.formula.levels import spell
from logitkit.inference import Evaluation, wording
from logitkit.inference.overview import Overview
from logitkit.plots import Plots
from logitkit.plots.evaluation import calibration, precision_recall, roc, threshold
from logitkit.report.figures import svg

MAX_RATIOS = 25  # in the plot of odds ratios
_HEADINGS = {"conf_low": "95% low", "conf_high": "95% high", "p_value": "p-value"}


def fragment(overview: Overview) -> str:
    return _template("notebook.html").render(fit=overview)


def page(
    overview: Overview,
    evaluation: Evaluation | None,
    plots: Plots,
    tables: Sequence[Any] = (),
    interactions: bool = False,
) -> str:
    """None of the plots used here marks single rows."""
    slider, coarse = None, evaluation
    if evaluation and len(evaluation.classes) == 2:
        grid = _grid(evaluation)
        coarse = evaluation.on_grid(grid)
        slider = {
            "counts": evaluation.confusion_at(grid).reshape(-1, 4).tolist(),
            "costs": evaluation.costs,
            "start": round(evaluation.threshold * (len(grid) - 1)) / (len(grid) - 1),
        }
    classes = evaluation.classes if evaluation else (0, 1)
    script = files(__package__).joinpath("templates/slider.js").read_text("utf-8")
    return _template("page.html").render(
        fit=overview,
        evaluation=coarse,
        labels=[spell(label) for label in classes],
        words=wording,
        odds=_odds(plots, overview, classes),
        figures=_figures(evaluation, coarse) if evaluation and coarse else [],
        tables=tables,
        headings=_HEADINGS,
        interactions=interactions,
        slider=slider,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _grid(evaluation: Evaluation) -> np.ndarray:
    """Even thresholds, which tell no row's own probability. A rare class needs finer ones."""
    rarest = evaluation.confusion.sum(axis=1).min() / evaluation.total_weight
    steps = 100 if rarest > 0.05 else 1000
    return np.arange(steps + 1) / steps


def _odds(plot: Plots, overview: Overview, classes: tuple[Any, ...]) -> dict[str, Any]:
    """The plot of odds ratios for a wide screen and, if the names leave it room, for a phone."""
    terms = {row[0] for section in overview.sections for row in section.rows} - {"Intercept"}
    if not terms:
        return {}

    def draw(ax: Any) -> None:
        plot.odds_ratios(top=MAX_RATIOS, ax=ax)
        if ax.figure.get_figwidth() < 6:
            ax.tick_params(axis="x", labelrotation=60)  # or long numbers would run together

    if len(overview.sections) == 1:  # one ratio a term, however many ordered classes there are
        classes = classes[:2]
    height = 1.5 + 0.27 * min(max(len(terms) * (len(classes) - 1), 3), MAX_RATIOS)
    suffix = max(len(spell(label)) for label in classes) if len(classes) > 2 else 0
    widths = {"wide": 9.0, "narrow": 5.2} if max(map(len, terms)) + suffix <= 20 else {"wide": 9.0}
    return {name: svg(draw, width, height) for name, width in widths.items()}


def _figures(evaluation: Evaluation, on_grid: Evaluation) -> list[tuple[Any, str]]:
    """Each picture and its caption. Costs are drawn on the grid, or their steps would mark single rows."""
    if len(evaluation.classes) > wording.MAX_CLASSES or math.isnan(evaluation.auc):
        return []
    captions = {
        roc: "The nearer a curve comes to the top left corner, the better the model ranks the rows.",
        calibration: "Points on the diagonal mean that probabilities come true as often as they claim.",
    }
    if len(evaluation.classes) == 2:
        captions[precision_recall] = "Finding more of the events (recall) brings more false alarms."
        captions[threshold] = "The lowest point is the threshold whose mistakes cost least."
    return [
        (svg(partial(draw, on_grid if draw is threshold else evaluation)), caption)
        for draw, caption in captions.items()
    ]


@cache
def _template(name: str) -> Template:
    layout: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, **layout
    )
    return templates.get_template(name)

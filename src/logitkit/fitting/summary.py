"""A fit in words: what was modelled, problems, rows, coefficients, statistics."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from logitkit.fitting.prepare import Problem
from logitkit.fitting.shrinkage import Shrinkage
from logitkit.formula.levels import spell
from logitkit.inference import Stats
from logitkit.inference.overview import Overview, Section
from logitkit.inference.plain import some

MAX_LINES = 500

_HEADINGS = {
    "estimate": "estimate",
    "std_error": "std error",
    "statistic": "z",
    "p_value": "p-value",
    "conf_low": "95% low",
    "conf_high": "95% high",
}


def summary(
    problem: Problem,
    totals: np.ndarray,
    shrinkage: Shrinkage | None,
    problems: Sequence[Warning],
    estimates: tuple[list[Any], list[str], dict[str, np.ndarray]],
    stats: Stats,
) -> Overview:
    title, *modelled = _modelled(problem, shrinkage)
    columns = estimates[2]
    hidden = len(columns["estimate"]) - MAX_LINES
    more = f"... and {hidden:,} more. table(), or --json on the command line, gives them all."
    return Overview(
        title=title,
        modelled=modelled,
        problems=[str(warning) for warning in problems],
        rows=list(_rows(problem, totals)),
        headings=[_HEADINGS[name] for name in columns],
        sections=list(_coefficients(problem.outcome, *estimates)),
        more=more if hidden > 0 else "",
        statistics=_statistics(stats),
    )


def _modelled(problem: Problem, shrinkage: Shrinkage | None) -> Iterator[str]:
    outcome, classes = problem.outcome, [spell(label) for label in problem.classes]
    title = "Logistic regression" if len(classes) == 2 else "Multinomial logistic regression"
    yield (
        f"{title}: {textwrap.shorten(problem.formula, 500, placeholder=' ...')}" if problem.formula else title
    )
    if len(classes) == 2:
        yield f"Modelling P({outcome} = {classes[1]}), against {outcome} = {classes[0]}."
    elif shrinkage:
        summing = "; each term's estimates sum to zero over them" * shrinkage.sums_to_zero
        yield f"Modelling {len(classes)} classes of {outcome}, with no baseline class{summing}."
    else:
        yield f"Modelling {len(classes)} classes of {outcome}, each against {outcome} = {classes[0]}."
    if design := problem.design:
        cut = [
            v
            for term in design.terms
            for v, is_cut in zip(term.variables, term.reduced, strict=True)
            if is_cut
        ]
        levels = {label: design.variables[label].levels for label in cut}
        if baselines := [f"{label} = {spell(known[0])}" for label, known in levels.items() if known]:
            yield f"Baselines: {some(baselines)}."
    if shrinkage:
        yield from shrinkage.words()


def _rows(problem: Problem, totals: np.ndarray) -> Iterator[str]:
    usage = problem.usage
    line = f"Rows: {usage.used:,} used"
    if usage.incomplete:
        where = some([f"{name}: {count:,}" for name, count in usage.missing.items()])
        line += f", {usage.incomplete:,} dropped for missing values ({where})"
    if usage.weightless:
        line += f", {usage.weightless:,} dropped for zero weight"
    yield line + ("." if usage.incomplete or usage.weightless else ", none dropped.")
    total = totals.sum()
    shares = [
        f"{spell(label)}: {weight:,.10g} ({weight / total:.1%})"
        for label, weight in zip(problem.classes, totals, strict=True)
    ]
    yield f"Classes: {some(shares)}."
    if problem.rows.weights is not None:
        yield f"Weights count as repeated rows, here and in any errors. They sum to {total:,.10g}."


def _coefficients(
    outcome: str, classes: list[Any], terms: list[str], columns: dict[str, np.ndarray]
) -> Iterator[Section]:
    shown = min(len(columns["estimate"]), MAX_LINES)
    for k, start in enumerate(range(0, shown, len(terms) or 1)):
        rows = [
            [term, *(_cell(name, values[i]) for name, values in columns.items())]
            for i, term in enumerate(terms[: shown - start], start)
        ]
        yield Section(f"{outcome} = {spell(classes[k])}" if classes else "", rows)


def _cell(column: str, value: float) -> str:
    if math.isnan(value):
        return "NaN" if column == "estimate" else ""
    if math.isinf(value):
        return f"{value:+}"
    if column == "statistic":
        return f"{value:.2f}"
    if column == "p_value" and value < 1e-4:
        return "<0.0001"
    # Four decimals would hide the effect of a column in small units.
    return f"{value:.4f}" if column == "p_value" or value == 0 or 1e-3 <= abs(value) < 1e7 else f"{value:.3e}"


def _statistics(stats: Stats) -> dict[str, str]:
    figures = {
        "Log-likelihood": stats.loglik,
        "Deviance": stats.deviance,
        "Null deviance": stats.null_deviance,
        "AIC": stats.aic,
        "BIC": stats.bic,
    }
    return {name: f"{value:.4f}" for name, value in figures.items() if not math.isnan(value)}

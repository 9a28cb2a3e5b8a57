"""A fit in words: what was modelled, problems, rows, coefficients, statistics."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from logitkit.families.conditional import tally
from logitkit.fitting.penalties.shrinkage import Shrinkage
from logitkit.fitting.prepare import Problem
from logitkit.formula.levels import spell
from logitkit.inference import Stats
from logitkit.inference.formats import cell
from logitkit.inference.overview import Overview, Section
from logitkit.inference.plain import some

MAX_LINES = 500
FEW_CLUSTERS = 30

_HEADINGS = {
    "estimate": "estimate",
    "std_error": "std error",
    "statistic": "z",
    "p_value": "p-value",
    "conf_low": "{}% low",
    "conf_high": "{}% high",
}


def summary(
    problem: Problem,
    shrinkage: Shrinkage | None,
    problems: Sequence[Warning],
    estimates: tuple[list[Any], list[str], dict[str, np.ndarray]],
    stats: Stats,
    interval: str,
    level: float,
) -> Overview:
    title, *modelled = _modelled(problem, shrinkage)
    columns = estimates[2]
    hidden = len(columns["estimate"]) - MAX_LINES
    more = f"... and {hidden:,} more. table(), or --json on the command line, gives them all."
    return Overview(
        title=title,
        modelled=[*modelled, *_methods(problem, interval)],
        problems=[str(warning) for warning in problems],
        rows=list(_rows(problem)),
        headings=[_HEADINGS[name].format(f"{100 * level:g}") for name in columns],
        sections=list(_coefficients(problem.outcome, *estimates)),
        more=more if hidden > 0 else "",
        statistics=_statistics(stats),
    )


def _modelled(problem: Problem, shrinkage: Shrinkage | None) -> Iterator[str]:
    outcome, classes = problem.outcome, [spell(label) for label in problem.classes]
    title = "Logistic regression" if len(classes) == 2 else "Multinomial logistic regression"
    if problem.paired:
        title = "Proportional odds regression" if problem.ordered else "Conditional logistic regression"
    formula = textwrap.shorten(problem.formula or "", 500, placeholder=" ...")
    yield f"{title}: {formula}" if formula else title
    if problem.paired:
        yield from _paired(problem)
    elif problem.trials is not None:
        yield f"Modelling P(success), where {outcome} counts the successes among each row's trials."
    elif len(classes) == 2:
        yield f"Modelling P({outcome} = {classes[1]}), against {outcome} = {classes[0]}."
    elif shrinkage:
        summing = "; each term's estimates sum to zero over them" * shrinkage.sums_to_zero
        yield f"Modelling {len(classes)} classes of {outcome}, with no baseline class{summing}."
    else:
        yield f"Modelling {len(classes)} classes of {outcome}, each against {outcome} = {classes[0]}."
    if design := problem.design:
        reduced = (label for term in design.terms for label in compress(term.variables, term.reduced))
        levels = {label: design.variables[label].levels for label in reduced}
        if baselines := [f"{label} = {spell(known[0])}" for label, known in levels.items() if known]:
            yield f"Baselines: {some(baselines)}."
    if shrinkage:
        yield from shrinkage.words()


def _paired(problem: Problem) -> Iterator[str]:
    outcome, classes = problem.outcome, [spell(label) for label in problem.classes]
    if problem.strata is None:
        yield (
            f"Modelling {outcome} in the order {' < '.join(classes)}, as logit P({outcome} <= j) = "
            "threshold j - x'b. A positive estimate favours the higher classes."
        )
        return
    sizes, fewer = tally(problem.rows.y, problem.strata)
    idle = sizes[(fewer == 0) & (sizes > 0)]
    yield f"Modelling which rows of each stratum have {outcome} = {classes[1]}, by the exact likelihood."
    unused = f", of which {len(idle):,} ({idle.sum():,} rows) have one outcome only and tell nothing"
    yield f"Strata: {np.count_nonzero(sizes):,}{unused if len(idle) else ', all with both outcomes'}."


def _rows(problem: Problem) -> Iterator[str]:
    usage, totals = problem.usage, problem.totals
    line = f"Rows: {usage.used:,} used"
    if usage.incomplete:
        worst_first = sorted(usage.missing.items(), key=lambda item: (-item[1], item[0]))
        where = some([f"{name}: {count:,}" for name, count in worst_first])
        line += f", {usage.incomplete:,} dropped for missing values ({where})"
    if usage.weightless:
        line += f", {usage.weightless:,} dropped for zero weight"
    yield line + ("." if usage.dropped else ", none dropped.")
    total = totals.sum()
    shares = [
        f"{problem.outcome} = {spell(label)} in {weight:,.10g} ({weight / total:.1%})"
        for label, weight in zip(problem.classes, totals, strict=True)
    ]
    if problem.trials is None:
        yield f"Classes: {some(shares)}."
    else:
        yield f"Trials: {total:,.10g}, with {totals[1]:,.10g} successes ({totals[1] / total:.1%})."
    weights = problem.rows.weights
    if weights is not None and not (problem.trials is not None and np.array_equal(weights, problem.trials)):
        meaning = (
            "are sampling weights: the errors ignore their scale, and a row is one observation"
            if problem.errors
            else "count as repeated rows, here and in any errors"
        )
        yield f"Weights {meaning}." + f" They sum to {total:,.10g}." * (problem.trials is None)


def _methods(problem: Problem, interval: str) -> Iterator[str]:
    if problem.rows.offset is not None:
        yield "An offset is added to the log-odds, in the null model too."
    if problem.errors == "cluster":
        few = " With so few clusters they tend to be too small." * (problem.clusters < FEW_CLUSTERS)
        yield f"Errors are clustered, in G = {problem.clusters:,} clusters, with the factor G/(G-1).{few}"
    elif problem.errors:
        yield f"Errors are robust ({problem.errors}), with each row as one independent observation."
    if problem.firth and interval == "profile":
        yield "Firth's bias reduction. Intervals, z and p-values come from the penalised profile likelihood."
    elif problem.firth:
        yield "Firth's bias reduction, with Wald intervals. Profile ones are better if events are few."
    elif interval == "profile":
        yield "Intervals come from the profile likelihood; z and p-values are Wald's."


def _coefficients(
    outcome: str, classes: list[Any], terms: list[str], columns: dict[str, np.ndarray]
) -> Iterator[Section]:
    shown = min(len(columns["estimate"]), MAX_LINES)
    for k, start in enumerate(range(0, shown, len(terms) or 1)):
        rows = [
            [term, *(cell(name, values[i]) for name, values in columns.items())]
            for i, term in enumerate(terms[: shown - start], start)
        ]
        yield Section(f"{outcome} = {spell(classes[k])}" if classes else "", rows)


def _statistics(stats: Stats) -> dict[str, str]:
    figures = {
        "Log-likelihood": stats.loglik,
        "Deviance": stats.deviance,
        "Null deviance": stats.null_deviance,
        "AIC": stats.aic,
        "BIC": stats.bic,
    }
    return {name: f"{value:.4f}" for name, value in figures.items() if not math.isnan(value)}

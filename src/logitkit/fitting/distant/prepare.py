"""From parts of a table to a problem, and a source of its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.fitting.distant.opening import DaskFrame, Files, refuse_options
from logitkit.fitting.distant.survey import Survey, cluster_labels, complete_rows, needed_columns
from logitkit.fitting.distant.values import trained
from logitkit.fitting.groups import dense_clusters
from logitkit.fitting.prepare import is_formula, ordered_classes, refuse_empty
from logitkit.fitting.problem import Choices, Elsewhere, Problem, Usage
from logitkit.formula import Design, Frame, parse
from logitkit.formula.evaluate import evaluate
from logitkit.formula.learn import assemble
from logitkit.formula.levels import fold, positions, recode
from logitkit.formula.syntax import Node
from logitkit.sources import Rows, Source
from logitkit.tables import Column, Factor, as_factor


@contextmanager
def prepare_distant(text: Any, data: Files | DaskFrame, choices: Choices) -> Iterator[tuple[Problem, Source]]:
    """The problem's own `rows` are one made-up row, which shows how the real ones are stored."""
    if not is_formula(text):
        raise OptionError("Data that is streamed or on Dask needs a formula, such as 'y ~ .'.")
    given = {"weights": choices.weights, "offset": choices.offset, "cluster": choices.cluster}
    refuse_options(
        **{f"`{option}` as an array": not isinstance(x, str | None) for option, x in given.items()}
    )
    formula = parse(
        text, [name for name in data.names() if name not in choices.columns] if "." in text else []
    )
    assert formula.outcome
    with data.parts(needed_columns(formula, choices)) as tables:
        parts = tables.derive(partial(complete_rows, formula, choices))
        frames = parts.derive(_frame)
        name, response = formula.outcome[0], trained(*formula.outcome, frames)
        nodes = {label: trained(label, node, frames) for label, node in formula.variables.items()}
        formula = formula._replace(outcome=(name, response), variables=nodes)
        survey = Survey.of_all(parts.each(partial(Survey.of_part, formula, choices)))
        refuse_empty(survey.usage)

        reference = dict(choices.reference)
        classes = ordered_classes(
            survey.classes(), name, response, lambda _: "the data", choices, reference
        ).levels
        examples = {
            label: _example(label, node, survey, isinstance(data, Files)) for label, node in nodes.items()
        }
        design, values = assemble(
            formula, [(label, nodes[label], examples[label]) for label in nodes], reference
        )
        count = 0 if survey.clusters is None else len(survey.clusters)
        if choices.cluster is not None:
            dense_clusters(np.arange(count), None, choices.cluster)  # refuses a single one
        one = {option: None if x is None else np.ones(1) for option, x in given.items()}
        groups = None if choices.cluster is None else np.array([count - 1])
        rows = Rows(design.encode(values, 1), np.zeros(1, np.uint8), one["weights"], one["offset"], groups)
        source = frames.derive(partial(_encode, design, response, classes, choices, survey.clusters))
        totals = survey.weights("", classes, fold)
        mixes = {label: survey.weights(label, v.levels) for label, v in design.variables.items() if v.levels}
        problem = Problem(
            *(
                rows,
                design.names(),
                name,
                classes,
                survey.usage,
                formula.intercept,
                text,
                design,
                None,
                response,
            ),
            errors=choices.errors,
            elsewhere=Elsewhere(
                totals, {label: tuple((mix / mix.sum()).tolist()) for label, mix in mixes.items()}
            ),
        )
        yield problem, source.describe(survey.usage.used, rows.X)


def _frame(part: tuple[Frame, Usage]) -> Frame | None:
    return part[0] if part[0].rows else None


def _example(label: str, node: Node, survey: Survey, from_files: bool) -> Column:
    """One row of a variable: all that a design needs to know of it."""
    if (levels := survey.levels(label)) is None:
        while node.op == "I":
            node = node.args[0]
        several = isinstance(node.value, dict) and node.value.get("labels")
        return np.zeros((len(several), 1)) if several else np.zeros(1)
    spellings: dict[str, Any] = {}
    for level in levels if from_files else ():  # within one block, the reader would have merged them
        if (other := spellings.setdefault(fold(level), level)) != level:
            raise DataError(
                f"Column {label!r} holds {other!r} in one part and {level!r} in another. Spell it one way."
            )
    return Factor(np.zeros(1, np.int8), levels)


def _encode(
    design: Design,
    response: Node,
    classes: tuple[Any, ...],
    choices: Choices,
    clusters: np.ndarray | None,
    frame: Frame,
) -> Rows:
    labels = as_factor(evaluate(response, frame))
    y = recode(labels, classes, positions([*map(fold, labels.levels)], [*map(fold, classes)]))
    values = design.values(frame)
    if any(isinstance(x, Factor) and x.codes.min() < 0 for x in (y, *values.values())):
        raise DataError(f"The data changed during the fit, in the part from {frame.place(0)} on.")
    groups = None
    if clusters is not None:
        names, places = cluster_labels(frame.columns[choices.cluster])
        groups = clusters.searchsorted(names)[places]
    weights, offset = (frame.columns.get(name) for name in (choices.weights, choices.offset))
    assert not isinstance(weights, Factor) and not isinstance(offset, Factor)
    return Rows(design.encode(values, frame.rows), y.codes, weights, offset, groups)

"""From parts of a table to a problem, and a source of its rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.fitting.distant.opening import DaskFrame, Files, refuse_options
from logitkit.fitting.distant.survey import Survey, cluster_labels
from logitkit.fitting.distant.transforms import trained
from logitkit.fitting.prepare import Choices, Problem, is_formula
from logitkit.fitting.prepare.build import checked_classes, ordered_classes
from logitkit.fitting.prepare.problem import Elsewhere
from logitkit.fitting.prepare.rows import Complete, PerRow, complete_rows, dense_clusters, refuse_empty
from logitkit.formula import Design, Frame, parse
from logitkit.formula.evaluate import evaluate
from logitkit.formula.learn import assemble
from logitkit.formula.levels import fold, positions, recode
from logitkit.formula.syntax import Node
from logitkit.sources import Rows, Source
from logitkit.tables import Column, Factor, Table, as_factor


@contextmanager
def prepare_distant(text: Any, data: Files | DaskFrame, choices: Choices) -> Iterator[tuple[Problem, Source]]:
    """The problem's own `rows` are one made-up row, which shows how the real ones are stored."""
    in_memory_only = {
        f"`{option}`": getattr(choices, option) for option in ("firth", "trials", "order", "strata")
    }
    for option in ("weights", "offset", "cluster"):
        in_memory_only[f"`{option}` as an array"] = not isinstance(getattr(choices, option), str | None)
    refuse_options(**in_memory_only)
    if not is_formula(text):
        raise OptionError("Data that is streamed or on Dask needs a formula, such as 'y ~ .'.")
    others = [name for name in data.names() if name not in choices.columns] if "." in text else []
    formula = parse(text, others)
    assert formula.outcome
    name, response = formula.outcome
    columns = list(dict.fromkeys([*response.columns(), *formula.columns()]))
    with data.parts(list(dict.fromkeys([*columns, *choices.columns]))) as tables:
        complete = partial(_complete, columns, name, response, choices)
        parts = tables.derive(complete)
        frames = parts.derive(_frame)
        response = trained(name, response, frames)
        nodes = {label: trained(label, node, frames) for label, node in formula.variables.items()}
        formula = formula._replace(outcome=(name, response), variables=nodes)
        survey = Survey.of_all(parts.each(partial(Survey.of_part, formula)))
        refuse_empty(survey.usage)

        reference, from_files = dict(choices.reference), isinstance(data, Files)
        labels = ordered_classes(survey.classes(), name, response, lambda _: "the data", choices, reference)
        examples = [(label, node, _example(label, node, survey, from_files)) for label, node in nodes.items()]
        design, values = assemble(formula, examples, reference)
        weights, offset = (None if x is None else np.ones(1) for x in (choices.weights, choices.offset))
        rows = Rows(design.encode(values, 1), np.zeros(1, np.uint8), weights, offset)
        if survey.clusters is not None:  # the last one, which tells their number
            rows.groups = dense_clusters(np.arange(len(survey.clusters)), None, choices.cluster)[-1:]
        mixes = {label: survey.weights(label, v.levels) for label, v in design.variables.items() if v.levels}
        shares = {label: tuple((mix / mix.sum()).tolist()) for label, mix in mixes.items()}
        encode = partial(_encode, design, response, labels.levels)
        rows_of = partial(_rows_of, complete, partial(encode, None))
        problem = Problem(
            rows,
            design.names(),
            name,
            labels.levels,
            survey.usage,
            formula.intercept,
            text,
            design,
            response=response,
            errors=choices.errors,
            elsewhere=Elsewhere(survey.weights("", labels.levels, fold), shares, rows_of),
        )
        source = parts.derive(partial(encode, survey.clusters))
        yield checked_classes(problem), source.describe(survey.usage.used, rows.X)


def _complete(columns: list[str], name: str, response: Node, choices: Choices, table: Table) -> Complete:
    frame = Frame.of(table, columns)
    y = frame.columns[response.value] if response.op == "column" else None
    return complete_rows(frame, name, y, PerRow.of(choices, table, table.rows), choices)


def _rows_of(
    complete: Callable[[Table], Complete], encode: Callable[[Complete], Rows | None], table: Table
) -> Rows | None:
    return encode(complete(table))


def _frame(part: Complete) -> Frame | None:
    return part.frame if part.frame.rows else None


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
    design: Design, response: Node, classes: tuple[Any, ...], clusters: np.ndarray | None, part: Complete
) -> Rows | None:
    frame, per_row = part.frame, part.per_row
    if not frame.rows:
        return None
    labels = as_factor(evaluate(response, frame))
    y = recode(labels, classes, positions([*map(fold, labels.levels)], [*map(fold, classes)]))
    values = design.values(frame)
    if any(isinstance(x, Factor) and x.codes.min() < 0 for x in (y, *values.values())):
        raise DataError(f"The data changed during the fit, in the part from {frame.place(0)} on.")
    groups = None
    if clusters is not None and per_row.cluster is not None:
        names, places = cluster_labels(per_row.cluster)
        groups = clusters.searchsorted(names)[places]
    return Rows(design.encode(values, frame.rows), y.codes, per_row.weights, per_row.offset, groups)

"""Build a problem from a formula and a table, from a table and labels, or from arrays."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.fitting.prepare.options import Choices
from logitkit.fitting.prepare.paired import ordered, stratified
from logitkit.fitting.prepare.problem import Problem, Usage
from logitkit.fitting.prepare.rows import (
    PerRow,
    complete_rows,
    dense_clusters,
    group_codes,
    refuse_empty,
    row_labels,
)
from logitkit.formula import Formula, Frame, learn, parse
from logitkit.formula.evaluate import evaluate, train
from logitkit.formula.frame import missing, take
from logitkit.formula.learn import aliases
from logitkit.formula.levels import listing
from logitkit.formula.outcome import check_classes, order_classes, tidy_labels
from logitkit.formula.syntax import Node, column
from logitkit.matrix import from_array
from logitkit.model.counts import shares, successes
from logitkit.model.labelled import given_labels
from logitkit.sources import Rows
from logitkit.tables import Column, Factor, SparseTable, Table, as_factor, as_table, is_table
from logitkit.tables.table import place_in_memory


def prepare(first: Any, second: Any, choices: Choices) -> Problem:
    problem = _from_any(first, second, choices)
    if choices.order is not None:
        return ordered(problem, choices.order)
    return checked_classes(problem) if choices.strata is None else stratified(problem)


def is_formula(value: Any) -> bool:
    """Text is a formula unless it names a file, which may well have a `~` in its path."""
    if not isinstance(value, str) or os.path.exists(os.path.expanduser(value)):
        return False
    return "~" in value.lstrip("~") or value[:2] == "~ " or not ({*"./\\*"} & {*value})


def checked_classes(problem: Problem) -> Problem:
    if len(problem.classes) > 2 and (problem.firth or problem.rows.offset is not None):
        option = "firth" if problem.firth else "offset"
        raise OptionError(
            f"`{option}` needs two classes, but {problem.outcome!r} has {len(problem.classes)}. "
            "Leave it out, or model one class against the rest."
        )
    return problem


def _from_any(first: Any, second: Any, choices: Choices) -> Problem:
    if is_formula(first):
        return _from_formula(first, second, choices)
    if is_formula(second) and "~" in second:
        raise OptionError("The formula comes first: lk.fit('y ~ a + b', data).")
    if second is None:
        if isinstance(table := as_table(first) if is_table(first) else None, SparseTable):
            return replace(_from_array(table.matrix, table.labels, choices), first_index=table.first_index)
        raise OptionError("Say what the outcome is: lk.fit('y ~ .', data), or lk.fit(X, y).")
    if is_table(first):
        return _from_features(as_table(first), second, choices)
    return _from_array(first, second, choices)


def _from_formula(text: str, data: Any, choices: Choices) -> Problem:
    # Without a dot the formula names all its columns, and the rest of a file need not be read.
    table = as_table(data) if "." in text else None
    if isinstance(table, SparseTable) and text.replace(" ", "") == "y~.":
        return _from_any(table, None, choices)  # so that it stays sparse
    formula = parse(text, [name for name in table.names if name not in choices.columns] if table else [])
    assert formula.outcome
    label, node = formula.outcome
    table = table or as_table(data, columns=[*node.columns(), *formula.mentioned, *choices.columns])
    table.columns(sorted(set(formula.mentioned) - set(table.names)))  # a misspelt `- id` is an error too
    y = table.column(label) if node.op == "column" and choices.trials is None else None
    return _from_table(formula, text, table, label, y, choices)


def _from_features(table: Table, y: Any, choices: Choices) -> Problem:
    taken = [y, *choices.columns] if isinstance(y, str) else choices.columns
    is_name = isinstance(y, str) and (y in table.names or is_formula(y))
    name, labels = (y, as_factor(table.column(y))) if is_name else given_labels(y, table.rows)
    formula = Formula.of_columns([name for name in table.names if name not in taken])
    return _from_table(formula, None, table, name, labels, choices)


def _from_table(
    formula: Formula, text: str | None, table: Table, name: str, y: Any, choices: Choices
) -> Problem:
    """`y` is None where the outcome is an expression."""
    if not table.rows:
        raise DataError("The data has no rows.")
    node = formula.outcome[1] if formula.outcome else column(name)
    frame = Frame.of(table, [*formula.columns(), *(node.columns() if y is None else [])])
    per_row = PerRow.of(choices, table, table.rows)
    if per_row.trials is not None:  # before rows with no trials are dropped, since they may claim successes
        events = successes(as_factor(evaluate(node, frame) if y is None else y), name)
        y = shares(events, per_row.trials, name, choices.trials, table.place)
        y[np.isnan(per_row.trials) & ~np.isnan(events)] = 0.0  # it is the trials that are missing
    frame, y, per_row, kept, usage = complete_rows(frame, name, y, per_row, choices)
    refuse_empty(usage)

    reference, weights = dict(choices.reference), per_row.fit_weights
    if per_row.trials is not None:
        codes, classes = y, _classes_of_trials(y, name)
    else:
        if y is None:
            node, y = train(name, node, frame)
        labels = tidy_labels(as_factor(y).used())
        if (blank := missing(labels)) is not None:
            raise DataError(f"The outcome {name} is blank in {frame.place(int(blank.argmax()))}.")
        labels = ordered_classes(labels, name, node, frame.place, choices, reference)
        codes, classes = labels.codes, labels.levels
    if choices.order is not None or choices.strata is not None:
        formula = formula._replace(intercept=True)  # it is implied, so categories keep a baseline
    design, values = learn(formula, frame, reference)
    rows = Rows(design.encode(values, frame.rows), codes, weights, per_row.offset)
    groups = None if choices.groups is None else row_labels("groups", choices.groups, table, table.rows)
    return _problem(
        rows,
        per_row,
        groups if groups is None or kept is None else take(groups, kept),
        choices,
        frame,
        names=design.names(),
        outcome=name,
        classes=classes,
        usage=usage,
        intercept=formula.intercept,
        formula=text,
        design=design,
        response=node,
        kept=kept,
    )


def _from_array(X: Any, y: Any, choices: Choices) -> Problem:
    matrix = from_array(X)
    rows, width = matrix.shape
    if not rows:
        raise DataError("X has no rows.")
    name, labels = given_labels(y, rows)
    labels = tidy_labels(labels)
    if (gap := missing(labels)) is not None:
        raise DataError(
            f"y is NaN or missing in {place_in_memory(int(gap.argmax()))}. Drop or label such rows."
        )
    if unknown := [key for key in choices.reference if key != name]:
        raise OptionError(
            f"`reference` names {listing(unknown)}, but with an array it can only name {name!r}."
        )
    per_row = PerRow.of(choices, None, rows)
    weights = per_row.fit_weights
    used = rows if weights is None else int(np.count_nonzero(weights))
    if per_row.trials is not None and weights is not None:
        codes = shares(successes(labels, name), per_row.trials, name, None, place_in_memory)
        classes = _classes_of_trials(codes[weights > 0], name)
    else:
        if weights is not None and used < rows:
            # Weightless rows stay, to spare a copy of X, but must not bring a class of their own.
            filler = labels.codes[weights.argmax()]
            labels = Factor(np.where(weights > 0, labels.codes, filler), labels.levels).used()
        labels = ordered_classes(
            labels, name, column(name), place_in_memory, choices, dict(choices.reference)
        )
        codes, classes = labels.codes, labels.levels
    return _problem(
        Rows(matrix, codes, weights, per_row.offset),
        per_row,
        None if choices.groups is None else row_labels("groups", choices.groups, None, rows),
        choices,
        names=[f"x{i}" for i in range(width)],
        outcome=name,
        classes=classes,
        usage=Usage(used, 0, rows - used, {}),
    )


def _problem(
    rows: Rows,
    per_row: PerRow,
    groups: Column | None,
    choices: Choices,
    frame: Frame | None = None,
    **fields: Any,
) -> Problem:
    if (clusters := group_codes("cluster", per_row.cluster, frame)) is not None:
        rows.groups = dense_clusters(clusters, rows.weights, choices.cluster)
    return Problem(
        rows,
        frame=frame,
        groups=group_codes("groups", groups, frame),
        strata=group_codes("strata", per_row.strata, frame),
        trials=per_row.trials,
        errors=choices.errors,
        firth=choices.firth,
        **fields,
    )


def ordered_classes(
    labels: Factor,
    name: str,
    node: Node,
    place: Callable[[int], str],
    choices: Choices,
    reference: dict[str, Any],
) -> Factor:
    """The outcome's classes in order. Its own baseline is taken out of `reference`."""
    check_classes(labels, name, place, declared=node.op == "C" or choices.order is not None)
    baselines = [reference.pop(key) for key in aliases(name, node) if key in reference]
    if baselines and choices.order is not None:
        raise OptionError(f"With `order`, {name!r} has no baseline. Leave it out of `reference`.")
    return order_classes(labels, name, choices.event, baselines[-1] if baselines else None)


def _classes_of_trials(y: np.ndarray, name: str) -> tuple[Any, ...]:
    if not len(y) or y.max() == 0 or y.min() == 1:
        raise DataError(f"The outcome {name!r} needs both successes and failures among the trials used.")
    return 0, 1

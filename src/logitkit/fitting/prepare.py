"""From what the caller gave to what the engine takes: choose the rows, the classes and the columns."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError, OptionError
from logitkit.fitting.groups import dense_clusters, group_labels, kept_groups
from logitkit.fitting.problem import Choices, Problem, Usage
from logitkit.formula import Formula, Frame, learn, parse
from logitkit.formula.evaluate import evaluate, train
from logitkit.formula.frame import missing
from logitkit.formula.learn import aliases
from logitkit.formula.levels import listing
from logitkit.formula.outcome import check_classes, order_classes, tidy_labels
from logitkit.formula.syntax import Node, column
from logitkit.matrix import from_array
from logitkit.model.counts import row_numbers, shares, successes
from logitkit.model.labelled import given_labels, table_weights
from logitkit.sources import Rows
from logitkit.tables import Factor, SparseTable, Table, as_factor, as_table, is_table
from logitkit.tables.table import place_in_memory

__all__ = ["Choices", "Problem", "choose_rows", "is_formula", "ordered_classes", "prepare", "refuse_empty"]


def prepare(first: Any, second: Any, choices: Choices) -> Problem:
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


def is_formula(value: Any) -> bool:
    """Text is a formula unless it names a file, which may well have a `~` in its path."""
    if not isinstance(value, str) or os.path.exists(os.path.expanduser(value)):
        return False
    return "~" in value.lstrip("~") or value[:2] == "~ " or not ({*"./\\*"} & {*value})


def _from_formula(text: str, data: Any, choices: Choices) -> Problem:
    # Without a dot the formula names all its columns, and the rest of a file need not be read.
    table = as_table(data) if "." in text else None
    if isinstance(table, SparseTable) and text.replace(" ", "") == "y~.":
        return prepare(table, None, choices)  # so that it stays sparse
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
    """`y` is None where the outcome is an expression, which is worked out on the rows that are kept."""
    if not table.rows:
        raise DataError("The data has no rows.")
    node = formula.outcome[1] if formula.outcome else column(name)
    frame = Frame.of(table, [*formula.columns(), *(node.columns() if y is None else [])])
    labels = None if y is None else tidy_labels(as_factor(y))
    weights, no_weight = table_weights(table, choices.weights)
    gaps = [(name, None if labels is None else missing(labels)), (choices.weights, no_weight)]
    gaps += [(key, missing(values)) for key, values in frame.columns.items()]
    trials, offset = _numbers(choices, table, table.rows)
    clusters = (
        None if choices.cluster is None else group_labels("cluster", choices.cluster, table, table.rows)
    )
    for option, beside in (("trials", trials), ("offset", offset), ("cluster", clusters)):
        if beside is not None:
            given, gap = getattr(choices, option), beside < 0 if option == "cluster" else np.isnan(beside)
            gaps.append((given if isinstance(given, str) else option, gap if gap.any() else None))
    strata = None if choices.strata is None else group_labels("strata", choices.strata, table, table.rows)
    if strata is not None and strata.min() < 0:
        gaps.append((choices.strata if isinstance(choices.strata, str) else "strata", strata < 0))
    events = None
    if trials is not None:
        events = successes(as_factor(evaluate(node, frame)) if labels is None else labels, name)
        weights = trials if weights is None else weights * trials
        shares(events, trials, name, choices.trials, table.place)  # before rows with no trials are dropped
    kept, usage = choose_rows(table.rows, {key: gap for key, gap in gaps if gap is not None}, weights)
    refuse_empty(usage)
    if kept is not None:
        frame = frame.take(kept)
        weights, trials, offset, clusters, events = (
            None if a is None else a[kept] for a in (weights, trials, offset, clusters, events)
        )
        labels = None if labels is None else Factor(labels.codes[kept], labels.levels).used()
    groups = kept_groups("groups", choices.groups, table, table.rows, kept)
    reference = dict(choices.reference)
    classes: tuple[Any, ...]
    if events is not None and trials is not None:
        codes, classes = _counted(events, trials, weights, name, choices.trials, frame.place), (0, 1)
    else:
        node, labels = _classes(labels, name, node, frame, choices, reference)
        codes, classes = labels.codes, labels.levels
    if choices.order is not None or strata is not None:
        formula = formula._replace(intercept=True)  # it is implied, so categories keep a baseline
    design, values = learn(formula, frame, reference)
    if clusters is not None:
        clusters = dense_clusters(clusters, None, choices.cluster)
    rows = Rows(design.encode(values, frame.rows), codes, weights, offset, clusters)
    return Problem(
        *(rows, design.names(), name, classes, usage, formula.intercept, text, design, frame, node, groups),
        trials=trials,
        kept=kept,
        strata=strata if strata is None or kept is None else strata[kept],
        errors=choices.errors,
        firth=choices.firth,
    )


def _classes(
    labels: Factor | None, name: str, node: Node, frame: Frame, choices: Choices, reference: dict[str, Any]
) -> tuple[Node, Factor]:
    if labels is None:
        node, outcomes = train(name, node, frame)
        labels = tidy_labels(as_factor(outcomes))
        if (blank := missing(labels)) is not None:
            raise DataError(f"The outcome {name} is blank in {frame.place(int(blank.argmax()))}.")
    return node, ordered_classes(labels, name, node, frame.place, choices, reference)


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


def _numbers(choices: Choices, table: Table | None, rows: int) -> list[np.ndarray | None]:
    """The trials and the offset."""
    given = {"trials": choices.trials, "offset": choices.offset}
    return [None if x is None else row_numbers(option, x, table, rows) for option, x in given.items()]


def _counted(
    events: np.ndarray, trials: np.ndarray, weights: np.ndarray | None, name: str, given: Any, place: Any
) -> np.ndarray:
    """Shares of successes, of which some must be above 0 and some below 1."""
    y = shares(events, trials, name, given, place)
    seen = y if weights is None else y[weights > 0]
    if not len(seen) or seen.max() == 0 or seen.min() == 1:
        raise DataError(f"The outcome {name!r} needs both successes and failures among the trials used.")
    return y


def choose_rows(
    rows: int, gaps: dict[str, np.ndarray], weights: np.ndarray | None
) -> tuple[np.ndarray | None, Usage]:
    """The rows that are complete and have weight, or None if that is all of them."""
    if not gaps and (weights is None or weights.all()):
        return None, Usage(rows, 0, 0, {})
    keep = np.ones(rows, bool)
    for gap in gaps.values():
        keep &= ~gap
    complete = int(np.count_nonzero(keep))
    kept = np.flatnonzero(keep if weights is None else keep & (weights > 0))
    counts = {name: int(np.count_nonzero(gap)) for name, gap in gaps.items()}
    return kept, Usage(len(kept), rows - complete, complete - len(kept), counts)


def refuse_empty(usage: Usage) -> None:
    if usage.used:
        return
    if usage.weightless:
        raise DataError("No complete row has a weight, or trials, above zero.")
    if not usage.missing:
        raise DataError("The data has no rows.")
    worst = max(usage.missing, key=usage.missing.__getitem__)
    raise DataError(
        f"No rows are left once those with a missing value are dropped: column {worst!r} is missing "
        f"in {usage.missing[worst]:,} of {usage.incomplete:,}. Fill it in or leave it out."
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
    if isinstance(choices.weights, str):
        raise OptionError("An array has no named columns. Give `weights` as one number for each row.")
    if unknown := [key for key in choices.reference if key != name]:
        raise OptionError(
            f"`reference` names {listing(unknown)}, but with an array it can only name {name!r}."
        )
    weights = None if choices.weights is None else checked_weights(choices.weights, rows)
    classes: tuple[Any, ...]
    trials, offset = _numbers(choices, None, rows)
    if trials is not None:
        weights = trials if weights is None else weights * trials
    used = rows if weights is None else int(np.count_nonzero(weights))
    if trials is not None:
        events = successes(labels, name)
        codes, classes = _counted(events, trials, weights, name, None, place_in_memory), (0, 1)
    else:
        if weights is not None and used < rows:
            # Weightless rows stay, to spare a copy of X, but must not bring a class of their own.
            filler = labels.codes[weights.argmax()]
            labels = Factor(np.where(weights > 0, labels.codes, filler), labels.levels).used()
        check_classes(labels, name, place_in_memory, declared=choices.order is not None)
        labels = order_classes(labels, name, choices.event, choices.reference.get(name))
        codes, classes = labels.codes, labels.levels
    if (clusters := kept_groups("cluster", choices.cluster, None, rows)) is not None:
        clusters = dense_clusters(clusters, weights, None)
    return Problem(
        Rows(matrix, codes, weights, offset, clusters),
        [f"x{i}" for i in range(width)],
        name,
        classes,
        Usage(used, 0, rows - used, {}),
        groups=kept_groups("groups", choices.groups, None, rows),
        strata=kept_groups("strata", choices.strata, None, rows),
        trials=trials,
        errors=choices.errors,
        firth=choices.firth,
    )

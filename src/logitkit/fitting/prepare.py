"""From what the caller gave to what the engine takes: choose the rows, the classes and the columns."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError, OptionError
from logitkit.formula import Design, Formula, Frame, learn, parse
from logitkit.formula.evaluate import train
from logitkit.formula.frame import missing
from logitkit.formula.learn import aliases
from logitkit.formula.levels import listing
from logitkit.formula.outcome import check_classes, order_classes, tidy_labels
from logitkit.formula.syntax import Node, column
from logitkit.matrix import from_array
from logitkit.model.labelled import given_labels, table_weights
from logitkit.sources import Rows
from logitkit.tables import Factor, Table, as_factor, as_table, is_table
from logitkit.tables.table import place_in_memory


class Choices(NamedTuple):
    event: Any
    reference: dict[str, Any]
    weights: Any
    groups: Any = None

    @property
    def columns(self) -> list[str]:
        """Those that the options name, which are no predictors unless the formula says so."""
        return [name for name in (self.weights, self.groups) if isinstance(name, str)]


class Usage(NamedTuple):
    """What became of the rows given."""

    used: int
    incomplete: int
    weightless: int
    missing: dict[str, int]  # missing values by column


@dataclass(frozen=True)
class Problem:
    """Rows ready to fit, and what they stand for. An array has no formula, design or frame."""

    rows: Rows
    names: list[str]
    outcome: str
    classes: tuple[Any, ...]
    usage: Usage
    intercept: bool = True
    formula: str | None = None
    design: Design | None = None
    frame: Frame | None = None
    response: Node | None = None  # how a table gives the outcome
    groups: np.ndarray | None = None  # a code for each row; rows that share one share a fold


def prepare(first: Any, second: Any, choices: Choices) -> Problem:
    if is_formula(first):
        return _from_formula(first, second, choices)
    if is_formula(second) and "~" in second:
        raise OptionError("The formula comes first: lk.fit('y ~ a + b', data).")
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
    formula = parse(text, [name for name in table.names if name not in choices.columns] if table else [])
    assert formula.outcome
    label, node = formula.outcome
    table = table or as_table(data, columns=[*node.columns(), *formula.mentioned, *choices.columns])
    table.columns(sorted(set(formula.mentioned) - set(table.names)))  # a misspelt `- id` is an error too
    y = table.column(label) if node.op == "column" else None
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
    kept, usage = _choose_rows(table.rows, {key: gap for key, gap in gaps if gap is not None}, weights)
    if kept is not None:
        frame = frame.take(kept)
        weights = None if weights is None else weights[kept]
        labels = None if labels is None else Factor(labels.codes[kept], labels.levels).used()
    groups = _groups(choices.groups, table, table.rows, kept)
    if labels is None:
        node, outcomes = train(name, node, frame)
        labels = tidy_labels(as_factor(outcomes))
        if (blank := missing(labels)) is not None:
            raise DataError(f"The outcome {name} is blank in {frame.place(int(blank.argmax()))}.")
    check_classes(labels, name, frame.place, declared=node.op == "C")
    reference = dict(choices.reference)
    baselines = [reference.pop(key) for key in aliases(name, node) if key in reference]
    labels = order_classes(labels, name, choices.event, baselines[-1] if baselines else None)
    design, values = learn(formula, frame, reference)
    rows = Rows(design.encode(values, frame.rows), labels.codes, weights)
    return Problem(
        rows, design.names(), name, labels.levels, usage, formula.intercept, text, design, frame, node, groups
    )


def _groups(given: Any, table: Table | None, rows: int, kept: np.ndarray | None = None) -> np.ndarray | None:
    """The group of each row that is kept."""
    if given is None:
        return None
    if isinstance(given, str):
        if table is None:
            raise OptionError("An array has no named columns. Give `groups` as one label for each row.")
        given = table.column(given)
    if not hasattr(given, "__len__") or len(given) != rows or len(getattr(given, "shape", ())) > 1:
        raise DataError(f"`groups` must be a column's name, or one label for each of the {rows:,} rows.")
    codes = as_factor(given).codes[slice(None) if kept is None else kept]
    if codes.min() < 0:
        row = int(codes.argmin() if kept is None else kept[codes.argmin()])
        place = table.place(row) if table else place_in_memory(row)
        raise DataError(f"`groups` is missing in {place}. Give that row a group, or leave it out.")
    return codes


def _choose_rows(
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
    if not len(kept):
        worst = max(counts, key=counts.__getitem__)
        raise DataError(
            f"No rows are left once those with a missing value are dropped: column {worst!r} is missing "
            f"in {counts[worst]:,} of {rows:,}. Fill it in or leave it out."
        )
    return kept, Usage(len(kept), rows - complete, complete - len(kept), counts)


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
    used = rows if weights is None else int(np.count_nonzero(weights))
    if weights is not None and used < rows:
        # Weightless rows stay, to spare a copy of X, but must not bring a class of their own.
        filler = labels.codes[weights.argmax()]
        labels = Factor(np.where(weights > 0, labels.codes, filler), labels.levels).used()
    check_classes(labels, name, place_in_memory, declared=False)
    labels = order_classes(labels, name, choices.event, choices.reference.get(name))
    names = [f"x{i}" for i in range(width)]
    usage, groups = Usage(used, 0, rows - used, {}), _groups(choices.groups, None, rows)
    return Problem(Rows(matrix, labels.codes, weights), names, name, labels.levels, usage, groups=groups)

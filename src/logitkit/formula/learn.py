"""Learn a design from the training rows: levels, transforms' state, and each term's coding."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from logitkit.errors import FormulaError, OptionError
from logitkit.formula.design import Design, Term, Variable
from logitkit.formula.evaluate import train
from logitkit.formula.frame import Frame
from logitkit.formula.levels import find, listing, with_baseline
from logitkit.formula.misfits import refuse_stray_word, refuse_swept
from logitkit.formula.parser import Formula
from logitkit.formula.syntax import Node
from logitkit.tables import Column, Factor

MAX_COLUMNS = 1_000_000


def learn(formula: Formula, frame: Frame, reference: Mapping[str, Any]) -> tuple[Design, dict[str, Column]]:
    """The design for a frame of complete rows, and the variables' values there, ready to encode."""
    trained = []
    for label, node in formula.variables.items():
        node, column = train(label, node, frame)
        trained.append((label, node, checked(label, node, column, frame, label in formula.swept)))
    return assemble(formula, trained, reference)


def checked(label: str, node: Node, column: Column, frame: Frame, swept: bool) -> Column:
    """The values without unused levels, unless they are unfit to be a predictor."""
    if isinstance(column, Factor) and node.op != "C":
        column = column.used()
        refuse_stray_word(label, column, frame)
    if swept:
        refuse_swept(label, column, frame)
    return column


def assemble(
    formula: Formula, trained: list[tuple[str, Node, Column]], reference: Mapping[str, Any]
) -> tuple[Design, dict[str, Column]]:
    """`learn`, from each variable's label, trained expression and values, of which one row is enough."""
    variables: dict[str, Variable] = {}
    values: dict[str, Column] = {}
    unmatched = dict(reference)
    for label, node, column in trained:
        if isinstance(column, Factor):
            for key in aliases(label, node):
                if key in reference:
                    column = with_baseline(column, find(reference[key], column.levels, "reference", key))
                    unmatched.pop(key, None)
            variables[label] = Variable(node, levels=column.levels)
        else:
            variables[label] = Variable(node, labels=node.labels() if column.ndim == 2 else None)
        values[label] = column
    for key in unmatched:
        if key in variables:
            raise OptionError(f"`reference` names {key!r}, which is a number. Write C({key}) in the formula.")
        factors = [label for label, variable in variables.items() if variable.levels]
        raise OptionError(
            f"`reference` names {key!r}, which is neither the outcome nor a factor of the model. "
            f"The factors are: {listing(factors) or 'none'}."
        )
    return Design(variables, list(_terms(formula, variables))), values


def aliases(label: str, node: Node) -> list[str]:
    """The names by which an option may refer to a variable: `race` will do for `C(race)`."""
    return [node.args[0].value, label] if node.op == "C" and node.args[0].op == "column" else [label]


def _terms(formula: Formula, variables: dict[str, Variable]) -> Iterator[Term]:
    """R's rule: a factor gives up its baseline if an earlier term holds all the rest of its term."""
    holders: defaultdict[str, set[int]] = defaultdict(set)
    has_constant = formula.intercept
    start = 0
    for position, labels in enumerate(formula.terms):
        reduced = []
        for label in labels:
            levels = variables[label].levels
            if levels is None:
                reduced.append(False)
                continue
            rest = [holders[other] for other in labels if other != label]
            is_held = len(rest) == 0 or bool(rest[0] if len(rest) == 1 else set.intersection(*rest))
            # A lone level keeps its column, so that the fit names it as aliased.
            reduced.append(is_held and has_constant and len(levels) > 1)
            has_constant = True  # with no intercept, the first factor stands in for it
        term = Term.of(variables, labels, tuple(reduced), start)
        if term.stop > MAX_COLUMNS:
            raise FormulaError(
                f"With {':'.join(labels)} the model has {term.stop:,} columns, over the limit of "
                f"{MAX_COLUMNS:,}. Group the levels, or ask for fewer interactions."
            )
        yield term
        start = term.stop
        for label in labels:
            holders[label].add(position)

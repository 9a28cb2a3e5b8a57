"""Which columns of the matrix belong to which term, and which terms to which column of the data."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from logitkit.formula import Design


class Group(NamedTuple):
    """A term. Its `columns` count from the first after the intercept."""

    name: str
    variables: frozenset[str]
    reads: tuple[str, ...]
    columns: range


def groups(design: Design) -> list[Group]:
    return [
        Group(
            ":".join(term.variables),
            frozenset(term.variables),
            tuple(name for label in term.variables for name in design.variables[label].node.columns()),
            range(term.start, term.stop),
        )
        for term in design.terms
    ]


def columns_of(terms: Iterable[Group]) -> frozenset[int]:
    return frozenset(j for term in terms for j in term.columns)


def dropped_columns(terms: Sequence[Group], aliased: np.ndarray) -> np.ndarray:
    """The rows of the coefficients for variables that are aliased as a whole, and so not in the model."""
    gone = [term for term in terms if aliased[1:][term.columns].all()]
    lost = {label for term in gone if len(term.variables) == 1 for label in term.variables}
    dropped = np.zeros(len(aliased), bool)
    dropped[1:][list(columns_of(term for term in gone if term.variables & lost))] = True
    return dropped


def part_with(design: Design, labels: Iterable[str]) -> tuple[Design, np.ndarray]:
    """The terms that hold any of these variables, and their rows among the coefficients, after row 0."""
    wanted = set(labels)
    terms = [term for term in design.terms if wanted.intersection(term.variables)]
    variables = {label: design.variables[label] for term in terms for label in term.variables}
    places = [0, *(j + 1 for term in terms for j in range(term.start, term.stop))]
    return Design(variables, terms), np.array(places)


def readers(design: Design, names: Iterable[str]) -> list[str]:
    """The variables that read any of these columns of the data."""
    wanted = set(names)
    return [label for label, v in design.variables.items() if wanted.intersection(v.node.columns())]

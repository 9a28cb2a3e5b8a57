"""Which columns of the matrix belong to which term, and which terms to which column of the data."""

from collections import defaultdict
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


class Uses:
    """Where a design uses each column of the data, indexed once, since there may be thousands."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._readers: defaultdict[str, list[str]] = defaultdict(list)
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for label, variable in design.variables.items():
            for name in variable.node.columns():
                self._readers[name].append(label)
        for position, term in enumerate(design.terms):
            for label in term.variables:
                self._holders[label].append(position)

    def readers(self, names: Iterable[str]) -> list[str]:
        """The variables that read any of these columns of the data, and are in some term."""
        labels = (label for name in names for label in self._readers[name] if self._holders[label])
        return list(dict.fromkeys(labels))

    def part_with(self, labels: Iterable[str]) -> tuple[Design, np.ndarray]:
        """The terms that hold any of these variables, and their rows among the coefficients, after row 0."""
        terms = [self._design.terms[k] for k in sorted({k for label in labels for k in self._holders[label]})]
        variables = {label: self._design.variables[label] for term in terms for label in term.variables}
        places = [0, *(j + 1 for term in terms for j in range(term.start, term.stop))]
        return Design(variables, terms), np.array(places)

"""A design: all that was learnt about a formula, as plain data, and the encoding of rows by it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.formula.evaluate import evaluate, numbers
from logitkit.formula.frame import Frame
from logitkit.formula.levels import recode, spell
from logitkit.formula.syntax import Node, column
from logitkit.tables import Column, Factor, as_factor

if TYPE_CHECKING:  # matrix/ loads Numba, which only encoding needs
    from logitkit.matrix import Matrix


class Variable(NamedTuple):
    """A factor (`levels`, baseline first), a basis of several columns (`labels`), or one number."""

    node: Node
    levels: tuple[Any, ...] | None = None
    labels: tuple[str, ...] | None = None

    def suffixes(self, reduced: bool) -> list[str]:
        """What each of its columns adds to the variable's name."""
        if self.levels is not None:
            mark = "T." * reduced
            return [f"[{mark}{spell(level)}]" for level in self.levels[reduced:]]
        return [f"[{label}]" for label in self.labels] if self.labels else [""]

    def width(self, reduced: bool) -> int:
        return len(self.levels or self.labels or [None]) - reduced

    def values(self, frame: Frame) -> Column:
        """Its values on any rows. A level that it never saw counts as missing."""
        values = evaluate(self.node, frame)
        if self.levels is None:
            return numbers(values, self.node, frame)
        return recode(values if isinstance(values, Factor) else as_factor(values), self.levels)


class Term(NamedTuple):
    """A product of variables, which fills the matrix's columns from `start` up to `stop`."""

    variables: tuple[str, ...]
    reduced: tuple[bool, ...]  # for each variable: a factor without its baseline?
    start: int
    stop: int

    @classmethod
    def of(
        cls, known: Mapping[str, Variable], labels: tuple[str, ...], reduced: tuple[bool, ...], start: int
    ) -> "Term":
        width = math.prod([known[label].width(cut) for label, cut in zip(labels, reduced, strict=True)])
        return cls(labels, reduced, start, start + width)


class Axis(NamedTuple):
    """One variable of a term."""

    label: str
    variable: Variable
    reduced: bool
    width: int


@dataclass(frozen=True)
class Design:
    """Within a term the matrix has factors varying fastest, so that they form one block of codes."""

    variables: dict[str, Variable]
    terms: list[Term]

    @classmethod
    def of_numbers(cls, names: Sequence[str]) -> "Design":
        """Each of these columns as it is."""
        terms = [Term((name,), (False,), j, j + 1) for j, name in enumerate(names)]
        return cls({name: Variable(column(name)) for name in names}, terms)

    def columns(self) -> list[str]:
        """The columns of a table that encoding reads."""
        return list(dict.fromkeys(name for v in self.variables.values() for name in v.node.columns()))

    def names(self) -> list[str]:
        """The name of each column of the matrix."""
        names: list[str] = []
        for term in self.terms:
            if len(term.variables) == 1:
                [label], [reduced] = term.variables, term.reduced
                names += [label + suffix for suffix in self.variables[label].suffixes(reduced)]
                continue
            axes = self.axes(term)
            parts = [[a.label + suffix for suffix in a.variable.suffixes(a.reduced)] for a in axes]
            written = sorted(range(len(axes)), key=lambda i: term.variables.index(axes[i].label))
            names += [":".join([cell[i] for i in written]) for cell in product(*parts)]
        return names

    def display_order(self) -> list[int]:
        """The matrix's columns as R lists them: the variable that the formula names first varies fastest."""
        rank = {label: i for i, label in enumerate(self.variables)}
        order: list[int] = []
        for term in self.terms:
            if len(term.variables) == 1 or term.stop - term.start == 1:
                order += range(term.start, term.stop)
                continue
            axes = self.axes(term)
            grid = np.arange(term.start, term.stop).reshape([axis.width for axis in axes])
            order += grid.transpose(np.argsort([-rank[axis.label] for axis in axes])).ravel().tolist()
        return order

    def values(self, frame: Frame) -> dict[str, Column]:
        """Each variable's values on any block of rows."""
        return {label: variable.values(frame) for label, variable in self.variables.items()}

    def encode(self, values: Mapping[str, Column], rows: int) -> "Matrix":
        """The matrix of these values, with no intercept column. Rows with a missing level are not marked."""
        from logitkit.matrix import from_columns

        with np.errstate(all="ignore"):
            return from_columns([part for term in self.terms for part in _parts(term, values)], rows)

    def axes(self, term: Term) -> list[Axis]:
        """A term's variables, from the one that varies slowest in the matrix."""
        axes = [
            Axis(label, self.variables[label], reduced, self.variables[label].width(reduced))
            for label, reduced in zip(term.variables, term.reduced, strict=True)
        ]
        return sorted(reversed(axes), key=lambda axis: axis.variable.levels is not None)


def _parts(term: Term, values: Mapping[str, Column]) -> list[Any]:
    if len(term.variables) == 1 and isinstance(x := values[term.variables[0]], np.ndarray):
        return [x] if x.ndim == 1 else list(x)
    factors: list[tuple[Factor, bool]] = []
    bases: list[Any] = []
    for label, reduced in zip(term.variables, term.reduced, strict=True):
        if isinstance(x := values[label], Factor):
            factors.append((x, reduced))
        else:
            bases.append(x if x.ndim == 2 else [x])
    if len(bases) > 1:
        # In float64, since a product of small integers or booleans would wrap around.
        floats = [np.asarray(basis, np.float64) for basis in reversed(bases)]
        bases = [[math.prod(cell[1:], start=cell[0]) for cell in product(*floats)]]
    if not factors:
        return list(bases[0])
    from logitkit.matrix import Coded

    codes, width = _cells(factors)
    return [Coded(codes, width, x) for x in bases[0]] if bases else [Coded(codes, width)]


def _cells(factors: list[tuple[Factor, bool]]) -> tuple[np.ndarray, int]:
    """Each row's column among the factors' combinations, or -1 if it is at a baseline that has none."""
    (first, reduced), *others = factors
    codes = np.maximum(first.codes, 0) - 1 if reduced else first.codes
    width = len(first.levels) - reduced
    for factor, reduced in others:
        more = factor.codes.astype(np.int32) - reduced
        codes = np.where((codes < 0) | (more < 0), -1, codes + width * more)
        width *= len(factor.levels) - reduced
    return codes, width

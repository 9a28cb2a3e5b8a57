"""Each variable's effects. A column of the data moves in every term that reads it, all at once."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from logitkit.formula import Design, Frame
from logitkit.formula.design import Variable
from logitkit.formula.levels import spell
from logitkit.formula.operations import TESTS
from logitkit.formula.syntax import Node
from logitkit.inference.effects.margins import Effect, Margins, Piece
from logitkit.inference.effects.slopes import slope
from logitkit.inference.terms import part_with, readers
from logitkit.matrix import Matrix, from_columns
from logitkit.tables import Column, Factor, as_factor

Lines = Iterator[tuple[str, Effect]]


def array_effects(margins: Margins, names: Sequence[str], dropped: np.ndarray) -> Lines:
    one = from_columns([np.ones(1)], 1)
    for j, name in enumerate(names, 1):
        yield name, margins.unknown if dropped[j] else margins.slope([Piece(one, np.array([0, j]))])


class FormulaEffects:
    """`dropped` marks the coefficients of variables that are aliased as a whole."""

    def __init__(self, margins: Margins, design: Design, frame: Frame, dropped: np.ndarray) -> None:
        self._margins, self._design, self._frame, self._dropped = margins, design, frame, dropped
        self._values = design.values(frame)

    def __iter__(self) -> Lines:
        steps: set[str] = set()
        for name in self._design.columns():
            labels = readers(self._design, [name])
            if not len(part_with(self._design, labels)[0].terms):
                continue
            if levels := self._levels(name, labels):
                yield from self._changes(labels, *levels, name)
                continue
            # A step such as I(age > 60) has no slope, so it gets lines of its own.
            stepped = [label for label in labels if _is_step(self._design.variables[label])]
            if smooth := [label for label in labels if label not in stepped]:
                yield name, self._slope(name, smooth)
            for label in stepped:
                if label not in steps:
                    steps.add(label)
                    yield from self._changes([label], label, self._design.variables[label].levels or _FLAG)

    def _levels(self, name: str, labels: list[str]) -> tuple[str, tuple[Any, ...]] | None:
        """What to call a categorical column, and its levels from the baseline on."""
        for label in labels:
            node, levels, _ = self._design.variables[label]
            if levels and (node.args[0] if node.op == "C" else node).op == "column":
                return label, levels
        column = self._frame.columns[name]
        if isinstance(column, Factor):
            return name, as_factor(column).used().levels
        return (name, _FLAG) if column.dtype == bool else None

    def _changes(
        self, labels: list[str], title: str, levels: tuple[Any, ...], name: str | None = None
    ) -> Lines:
        """Set the column `name`, or else the one variable, to each level in turn."""
        part, places = part_with(self._design, labels)
        alone = part.columns() == [name] if name else len(part.variables) == 1
        frame = self._frame.take(np.arange(1)) if alone else self._frame

        def setting(code: int) -> Matrix:
            like = self._frame.columns[name] if name else self._values[title]
            column: Column = Factor(np.full(frame.rows, code, np.int32), levels)
            if not isinstance(like, Factor):
                column = np.full(frame.rows, levels[code])
            if name is None:
                return part.encode(self._values | {title: column}, frame.rows)
            changed = frame._replace(columns=frame.columns | {name: column})
            values = {label: self._design.variables[label].values(changed) for label in labels}
            return part.encode(self._values | values, frame.rows)

        effects: Any = [self._margins.unknown] * (len(levels) - 1)
        if not self._dropped[places[1:]].all():
            effects = self._margins.changes(places, map(setting, range(len(levels))))
        is_flag = levels is _FLAG
        for level, effect in zip(levels[1:], effects, strict=True):
            yield title if is_flag else f"{title}[T.{spell(level)}]", effect

    def _slope(self, name: str, labels: list[str]) -> Effect:
        """By the product rule: each variable in turn gives way to its derivative."""
        pieces = []
        for label in labels:
            part, places = part_with(self._design, [label])
            node = self._design.variables[label].node
            alone = node.op == "column" and len(part.variables) == 1
            frame = self._frame.take(np.arange(1)) if alone else self._frame
            if not self._dropped[places[1:]].all() and (d := slope(node, frame, name)) is not None:
                pieces.append(Piece(part.encode(self._values | {label: d}, frame.rows), places))
        return self._margins.slope(pieces) if pieces else self._margins.unknown


_FLAG = (False, True)


def _is_step(variable: Variable) -> bool:
    node: Node = variable.node
    while node.op == "I":
        node = node.args[0]
    return variable.levels is not None or node.op in TESTS or node.op == "in"

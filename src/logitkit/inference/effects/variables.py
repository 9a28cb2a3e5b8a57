"""Each variable's effects. A column of the data moves in every term that reads it, all at once."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from logitkit.formula import Design, Frame
from logitkit.formula.design import Variable
from logitkit.formula.levels import spell
from logitkit.formula.operations import TESTS
from logitkit.formula.syntax import Node
from logitkit.inference.effects.margins import Effect, Margins, Piece, Unit
from logitkit.inference.effects.slopes import slope
from logitkit.inference.terms import Uses
from logitkit.matrix import Matrix
from logitkit.tables import Column, Factor, as_factor

Lines = Iterator[tuple[str, Effect]]
_FLAG = (False, True)


def array_effects(margins: Margins, names: Sequence[str], dropped: np.ndarray) -> Lines:
    for j, name in enumerate(names, 1):
        yield name, margins.unknown if dropped[j] else margins.slope([Unit(j)])


class FormulaEffects:
    """`dropped` marks the coefficients of variables that are aliased as a whole."""

    def __init__(self, margins: Margins, design: Design, frame: Frame, dropped: np.ndarray) -> None:
        self._margins, self._design, self._frame, self._dropped = margins, design, frame, dropped
        self._values, self._uses = design.values(frame), Uses(design)

    def __iter__(self) -> Lines:
        steps: set[str] = set()
        for name in self._design.columns():
            if not (labels := self._uses.readers([name])):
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
        part, places = self._uses.part_with(labels)
        alone = part.columns() == [name] if name else len(part.variables) == 1
        frame = self._frame._replace(columns={key: self._frame.columns[key] for key in part.columns()})
        frame = frame.take(np.arange(1)) if alone else frame

        def setting(code: int) -> Matrix:
            like = self._frame.columns[name] if name else self._values[title]
            column: Column = Factor(np.full(frame.rows, code, np.int32), levels)
            if not isinstance(like, Factor):
                column = np.full(frame.rows, levels[code])
            if name is None:
                return self._encode(part, {title: column}, frame.rows)
            changed = frame._replace(columns=frame.columns | {name: column})
            values = {label: self._design.variables[label].values(changed) for label in labels}
            return self._encode(part, values, frame.rows)

        effects: Any = [self._margins.unknown] * (len(levels) - 1)
        if not self._dropped[places[1:]].all():
            effects = self._margins.changes(places, map(setting, range(len(levels))))
        is_flag = levels is _FLAG
        for level, effect in zip(levels[1:], effects, strict=True):
            yield title if is_flag else f"{title}[T.{spell(level)}]", effect

    def _slope(self, name: str, labels: list[str]) -> Effect:
        """By the product rule: each variable in turn gives way to its derivative."""
        pieces: list[Piece | Unit] = []
        for label in labels:
            part, places = self._uses.part_with([label])
            node = self._design.variables[label].node
            if self._dropped[places[1:]].all():
                continue
            if node.op == "column" and len(part.variables) == 1:
                pieces.append(Unit(places[1]))
            elif (d := slope(node, self._frame, name)) is not None:
                pieces.append(Piece(self._encode(part, {label: d}, self._frame.rows), places))
        return self._margins.slope(pieces) if pieces else self._margins.unknown

    def _encode(self, part: Design, changed: dict[str, Any], rows: int) -> Matrix:
        return part.encode(ChainMap(changed, self._values), rows)


def _is_step(variable: Variable) -> bool:
    node: Node = variable.node
    while node.op == "I":
        node = node.args[0]
    return variable.levels is not None or node.op in TESTS or node.op == "in"

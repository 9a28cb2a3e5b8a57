"""Read a file as a model needs it. What a column is comes from the model, not from the cells at hand."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from logitkit.errors import DataError
from logitkit.formula.syntax import Node
from logitkit.model import Model
from logitkit.tables import Column, Factor, Table, as_factor, read_table
from logitkit.tables.files.blocks import Rows
from logitkit.tables.files.cells import usual_spellings
from logitkit.tables.files.libsvm import SparseTable
from logitkit.tables.files.parts import FileTable


class Needs:
    """The columns that a model reads. `words` and `codes` hold categories, named by text and by numbers."""

    def __init__(self, model: Model) -> None:
        self.columns = model.design.columns() if model.design else []
        self.words: dict[str, list[str]] = {}
        self.codes: set[str] = set()
        for variable in model.design.variables.values() if model.design else ():
            node = variable.node.args[0] if variable.node.op == "C" else variable.node
            if variable.levels and node.op == "column":
                if isinstance(variable.levels[0], str):
                    self.words[node.value] = list(variable.levels)
                else:
                    self.codes.add(node.value)
            for name, texts in _compared(node):
                self.words.setdefault(name, texts)

    @property
    def categories(self) -> list[str]:
        return [*self.words, *self.codes]


def _compared(node: Node) -> Iterator[tuple[str, list[str]]]:
    """The columns that an expression compares with text, and that text."""
    values = node.value if node.op == "in" else [arg.value for arg in node.args if arg.op == "constant"]
    texts = [value for value in values if isinstance(value, str)]
    for arg in node.args:
        if texts and arg.op == "column":
            yield arg.value, texts
        yield from _compared(arg)


class NewRows(Table):
    """A table with some columns left as cells: the model's categories, and those to carry through."""

    def __init__(
        self, table: Table, needs: Needs, text: Sequence[str], hidden: list[str] | None = None
    ) -> None:
        super().__init__([name for name in table.names if name not in (hidden or ())], table.rows)
        self._table, self._needs, self._text = table, needs, text
        self._file = table.whole if isinstance(table, Rows) else table
        self._span: slice = table.span if isinstance(table, Rows) else slice(None)

    def for_model(self) -> Table:
        """A sparse file has no cells, and is scored as a matrix."""
        return self._table if isinstance(self._table, SparseTable) else self

    def place(self, row: int) -> str:
        return self._table.place(row)

    def cells(self, name: str) -> pl.Series:
        """A column as the file has it."""
        if isinstance(self._file, FileTable):
            return self._file.cells(name)[self._span]
        return pl.Series(name, np.asarray(self._table.column(name)))

    def _convert(self, positions: list[int]) -> list[Column]:
        return [self._read(self.names[i]) for i in positions]

    def _read(self, name: str) -> Column:
        file = self._file
        if isinstance(file, FileTable) and file.is_kept_as_text(name):
            if name in self._needs.words:
                return _respelt(as_factor(self._table.column(name)), self._needs.words[name])
            if name not in self._text:
                try:
                    return file.judged(name, self._span)
                except DataError:
                    # Among a factor's numbers, a word is one more level that the model never saw.
                    if name not in self._needs.codes:
                        raise
        return self._table.column(name)


def rows_to_judge(model: Model, data: str, reading: dict[str, Any], labelled: bool = True) -> Table:
    """A whole file, which must hold the outcome if it is `labelled`."""
    needs, text = Needs(model), reading["text"]
    reading = reading | {"text": [*text, *needs.categories]}
    table = read_table(data, **reading)
    if labelled and model.response and not {*model.response.columns()} <= {*table.names}:
        raise DataError(
            f"The data has no outcome {model.outcome!r}. Add that column, "
            "or name a file with `evaluate --labels`."
        )
    return NewRows(table, needs, text).for_model()


def _respelt(found: Factor, known: list[str]) -> Factor:
    """Take "YES" for the model's "yes" wherever the two would have been merged in training."""
    seen = set(known)
    if not (new := [level for level in found.levels if level not in seen]) or not isinstance(new[0], str):
        return found
    names = [*known, *new]
    votes = Factor(np.r_[: len(names), : len(known)], tuple(names))  # the model's spellings are commonest
    usual = usual_spellings(votes, names, {})
    return Factor(found.codes, tuple([x if x in seen else usual.get(x, x) for x in found.levels]))

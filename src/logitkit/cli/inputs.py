"""From what was typed to what `logitkit.fit` takes."""

from contextlib import suppress
from typing import Any

from logitkit.errors import DataError, FormulaError
from logitkit.formula import parse
from logitkit.tables import Column, Factor, Table, as_factor, read_table


def used_columns(formula: str | None, others: list[str | None]) -> list[str] | None:
    """The columns that a formula and some options name, or None where a dot may stand for any."""
    if formula is None or "." in formula:
        return None
    parsed = parse(formula, [])
    outcome = parsed.outcome[1].columns() if parsed.outcome else ()
    return [*outcome, *parsed.mentioned, *filter(None, others)]


def read_labels(path: str | None, reading: dict[str, Any]) -> Table | None:
    """The other reading options are about the data's own rows, columns and sheets."""
    return (
        None if path is None else read_table(path, encoding=reading["encoding"], decimal=reading["decimal"])
    )


def model_inputs(formula: str | None, table: Table, labels: Table | None) -> tuple[str, Table]:
    """The formula, supplied if it was left out, and a table that holds the outcome."""
    if labels is not None:
        table = LabelledTable(table, labels)
        outcome = table.names[-1]
        if formula is not None and _outcome_of(formula) != outcome:
            raise FormulaError(f"With --labels, the formula must open with '{_quoted(outcome)} ~'.")
    if formula is not None:
        return formula, table
    if labels is None and table.has_header:
        raise FormulaError(
            f'Say which column is the outcome by adding a formula, such as "{_likely_outcome(table)} ~ .", '
            f"where the dot stands for every other column. The columns are: {', '.join(table.names[:20])}"
            + (", ..." if len(table.names) > 20 else ".")
        )
    if len(table.names) == 1:
        raise DataError(
            "The file has one column, so there is no predictor. Check how its cells are separated."
        )
    return f"{_quoted(table.names[-1])} ~ .", table


class LabelledTable(Table):
    """A table with the labels of another file as its last column."""

    def __init__(self, table: Table, labels: Table) -> None:
        if len(labels.names) != 1:
            raise DataError(f"The labels file must have one column, but it has {len(labels.names)}.")
        if labels.rows != table.rows:
            raise DataError(
                f"The data has {table.rows} rows but there are {labels.rows} labels. "
                "Give one label for each row, with NA where it is missing."
            )
        name = labels.names[0] if labels.has_header else "label" if "y" in table.names else "y"
        if name in table.names:
            raise DataError(
                f"The labels are named {name!r}, and so is a column of the data. "
                "Rename one, or leave out --labels and give a formula."
            )
        super().__init__([*table.names, name], table.rows)
        self._table, self._labels = table, labels

    def place(self, row: int) -> str:
        return self._table.place(row)

    def _convert(self, positions: list[int]) -> list[Column]:
        last = len(self.names) - 1
        return [
            self._labels.column(self._labels.names[0]) if i == last else self._table.column(self.names[i])
            for i in positions
        ]


def typed_event(text: str | None, table: Table, formula: str) -> object:
    return None if text is None else typed_level(text, table, _outcome_of(formula))


def typed_level(text: str, table: Table, name: str) -> object:
    """The level that `text` spells: 2 in a column of numbers, but "2" in a column of text."""
    column = table.column(name) if name in table.names else None
    if isinstance(column, Factor) and all(isinstance(level, str) for level in column.levels):
        return text
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _outcome_of(formula: str) -> str:
    return formula.partition("~")[0].strip().strip("`")


def _likely_outcome(table: Table) -> str:
    """The last or first column if it has two values, as an example to show."""
    for name in (table.names[-1], table.names[0]):
        with suppress(DataError):
            if len(as_factor(table.column(name)).levels) == 2:
                return _quoted(name).replace("`", "\\`")  # Between double quotes a shell runs bare backticks.
    return "outcome"


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"

"""One table from the files that were read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.factor import Column, Factor, factor_of_numbers
from logitkit.tables.files.cells import Habit, Notation, read_cells
from logitkit.tables.polars_frames import polars_column
from logitkit.tables.table import Table


@dataclass(frozen=True)
class Part:
    """The rows of one file."""

    source: str
    names: list[str]
    frame: pl.DataFrame
    place: Callable[[int], str]
    has_header: bool = True
    notation: Notation | None = None  # None in a format that states its columns' types.
    categories: dict[str, list[Any]] = field(default_factory=dict)  # Declared as such, with their order.
    is_sheet: bool = False

    def outline(self) -> "Part":
        """The names and types, without the memory that the rows hold."""
        return replace(self, frame=self.frame.clear(), place=str)


def check_alike(first: Part, part: Part) -> None:
    """Refuse to read two files as one unless their columns agree."""
    if odd := set(part.names) ^ set(first.names):
        raise DataError(
            f"Only one of {first.source} and {part.source} has the column {min(odd)!r}. "
            "Files that are read together need the same columns."
        )
    if first.notation and part.notation:
        return
    types = dict(zip(part.names, part.frame.dtypes, strict=True))
    for name, expected in zip(first.names, first.frame.dtypes, strict=True):
        kinds = {_kind(expected), _kind(types[name])} - {pl.Null}
        if len(kinds) > 1:
            raise DataError(
                f"Column {name!r} is {expected} in {first.source} but {types[name]} in {part.source}. "
                "Give it one type in every file."
            )


def _kind(dtype: pl.DataType) -> object:
    if dtype.is_numeric():
        return pl.Float64
    return pl.String if dtype.base_type() in (pl.Categorical, pl.Enum) else dtype.base_type()


class FileTable(Table):
    """Blocks of one stream share `habits`, and take the order of `names` from the first."""

    def __init__(
        self,
        parts: list[Part],
        text: set[str],
        names: list[str] | None = None,
        habits: dict[str, Habit] | None = None,
    ) -> None:
        first = parts[0]
        super().__init__(names or first.names, sum(part.frame.height for part in parts))
        self.has_header = first.has_header
        self._parts, self._text, self._habits = parts, text, {} if habits is None else habits
        self._series = [dict(zip(part.names, part.frame.get_columns(), strict=True)) for part in parts]
        for part in parts[1:]:
            check_alike(first, part)
        if first.notation and (unknown := text.difference(self.names)):
            raise self._unknown(min(unknown))

    def place(self, row: int) -> str:
        for part in self._parts:
            if row < part.frame.height:
                break
            row -= part.frame.height
        return f"{part.place(int(row))} of {part.source}"

    def cells(self, name: str) -> pl.Series:
        """A column as the file has it."""
        if name not in self._positions:
            raise self._unknown(name)
        return _joined([columns[name] for columns in self._series]).alias(name)

    def is_kept_as_text(self, name: str) -> bool:
        return name in self._text and self._parts[0].notation is not None

    def judged(self, name: str, span: slice) -> Column:
        """Some rows of a column that was kept as text, read as they would have been otherwise."""
        return self._read(name, span, as_text=False)

    def _convert(self, positions: list[int]) -> list[Column]:
        return [self._read(self.names[i], slice(None), self.names[i] in self._text) for i in positions]

    def _read(self, name: str, span: slice, as_text: bool) -> Column:
        first, subject, series = self._parts[0], f"Column {name!r}", self.cells(name)[span]
        if first.notation:
            start, habit = span.start or 0, self._habits.setdefault(name, Habit())

            def place(row: int) -> str:
                return self.place(start + row)

            return read_cells(series, subject, place, first.notation, as_text, habit)
        column = polars_column(series, subject)
        return _in_order(column, first.categories[name]) if name in first.categories else column


def _joined(pieces: list[pl.Series]) -> pl.Series:
    if len(pieces) == 1:
        return pieces[0]
    if len({series.dtype for series in pieces}) > 1:
        pieces = [s.cast(pl.String) if _kind(s.dtype) == pl.String else s for s in pieces]
    frames = [(s.alias("") if s.count() else pl.Series("", [None] * len(s))).to_frame() for s in pieces]
    return pl.concat(frames, how="vertical_relaxed").to_series()


def _in_order(column: Column, declared: list[Any]) -> Factor:
    """A factor whose levels open with the declared ones."""
    if not isinstance(column, Factor):
        return factor_of_numbers(column)
    return column.renamed(column.levels, list(dict.fromkeys([*declared, *column.levels])))

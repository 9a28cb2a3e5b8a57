"""One table from the files that were read."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.factor import Column
from logitkit.tables.files.cells import Notation, read_cells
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


class FileTable(Table):
    def __init__(self, parts: list[Part], text: set[str]) -> None:
        first = parts[0]
        super().__init__(first.names, sum(part.frame.height for part in parts))
        self.has_header = first.has_header
        self._parts, self._text = parts, text
        for part in parts[1:]:
            if odd := set(part.names) ^ set(first.names):
                raise DataError(
                    f"Only one of {first.source} and {part.source} has the column {min(odd)!r}. "
                    "Files that are read together need the same columns."
                )
        if first.notation and (unknown := text.difference(self.names)):
            raise self._unknown(min(unknown))

    def place(self, row: int) -> str:
        for part in self._parts:
            if row < part.frame.height:
                break
            row -= part.frame.height
        return f"{part.place(int(row))} of {part.source}"

    def _convert(self, positions: list[int]) -> list[Column]:
        return [self._read(position) for position in positions]

    def _read(self, position: int) -> Column:
        name, first = self.names[position], self._parts[0]
        subject = f"Column {name!r}"
        series = first.frame.to_series(position) if len(self._parts) == 1 else self._join(name)
        if first.notation and series.dtype == pl.String:
            return read_cells(series, subject, self.place, first.notation, name in self._text)
        return polars_column(series, subject)

    def _join(self, name: str) -> pl.Series:
        pieces = [part.frame.to_series(part.names.index(name)).alias("") for part in self._parts]
        filled = [(p, s.dtype) for p, s in zip(self._parts, pieces, strict=True) if s.count()]
        for part, dtype in filled[1:]:
            first, expected = filled[0]
            alike = dtype == expected or (dtype.is_numeric() and expected.is_numeric())
            if not alike and not (part.notation and first.notation):
                raise DataError(
                    f"Column {name!r} is {expected} in {first.source} but {dtype} in {part.source}. "
                    "Give it one type in every file."
                )
        frames = [(s if s.count() else pl.Series("", [None] * len(s))).to_frame() for s in pieces]
        return pl.concat(frames, how="vertical_relaxed").to_series()

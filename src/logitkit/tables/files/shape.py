"""Which rows and columns of a grid of cells are data, in a text file or a sheet."""

import unicodedata
from collections.abc import Callable

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.layout import Layout, Record


def column_names(layout: Layout, source: str) -> list[str]:
    cells = layout.header.cells if layout.header else []
    if layout.header and any(cells[layout.width :]):
        raise ragged(layout.rows[0], len(cells), source)
    padded = [*cells, *[""] * layout.width][: layout.width]
    names = [unicodedata.normalize("NFC", name) or f"x{i}" for i, name in enumerate(padded)]
    return [names[0].removeprefix("# "), *names[1:]]


def is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def refuse_totals(frame: pl.DataFrame, source: str, place: Callable[[int], str]) -> None:
    if frame.height and _ends_with_totals(frame):
        raise DataError(f"The data of {source} ends with totals, in {place(frame.height - 1)}. Remove them.")


def kept_columns(frame: pl.DataFrame, layout: Layout, source: str) -> list[int]:
    """Leave out unnamed empty columns, and the unnamed row labels that pandas and R write first."""
    cells = layout.header.cells if layout.header else []
    unnamed = [i for i in range(layout.width) if i >= len(cells) or not cells[i]]
    first = layout.rows[0].cells
    dropped = {i for i in unnamed if not first[i] and is_blank(frame.to_series(i)).all()}
    if layout.header:
        if any(i >= len(cells) and i not in dropped for i in unnamed):
            raise ragged(layout.header, layout.width, source)
        if not cells[0] and frame.to_series(0).is_unique().all():
            dropped.add(0)
    return [i for i in range(layout.width) if i not in dropped]


def _ends_with_totals(frame: pl.DataFrame) -> bool:
    """Whether the last row opens with a word such as Total, which no other row has in that column."""
    for position, cell in enumerate(frame.row(-1)):
        if cell not in (None, ""):
            is_total = str(cell).strip(" :").casefold() in ("total", "totals", "grand total", "sum")
            return is_total and (frame.to_series(position) == cell).sum() == 1
    return False


def ragged(record: Record, width: int, source: str) -> DataError:
    count = len(record.cells)
    mend = "Put quotes around a cell that holds the separator" if count > width else "Add the missing cells"
    return DataError(
        f"Line {record.line} of {source} has {count} cell{'s' * (count != 1)}, but other lines have {width}. "
        f"{mend}, or remove the line."
    )

"""Workbooks. Cells are read as text, so that they follow the same rules as those of a CSV file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fastexcel
import polars as pl

from logitkit.errors import DataError, OptionError
from logitkit.tables.files.cells import Notation
from logitkit.tables.files.layout import Record, find_layout
from logitkit.tables.files.options import FileOptions
from logitkit.tables.files.parts import Part
from logitkit.tables.files.shape import column_names, kept_columns, refuse_totals

_SAMPLE_ROWS = 110


def read_workbook(raw: bytes, name: str, options: FileOptions) -> Part:
    with _reading(name):
        book = fastexcel.read_excel(raw)
        sheet, cells = _chosen_sheet(book, name, options.sheet)
        cells = _in_full_precision(cells, _load(book, sheet, "float").to_polars())
    source = f"sheet {sheet!r} of {name}"
    filled = cells.select(pl.any_horizontal(pl.all() != "")).to_series()
    lines, cells = filled.arg_true() + 1, cells.filter(filled)
    if not cells.height:
        raise DataError(f"There is nothing in {source}.")
    cells = cells[[column.name for column in cells if (column != "").any()]]
    sample = [
        Record(line, list(row)) for line, row in zip(lines, cells.head(_SAMPLE_ROWS).rows(), strict=False)
    ]
    layout = find_layout(sample, options.header)
    if not layout.rows:
        raise DataError(f"There are no rows of data in {source}.")
    skipped = len(sample) - len(layout.rows)
    frame = cells[skipped:]

    def place(row: int) -> str:
        return f"row {lines[skipped + row]}"

    refuse_totals(frame, source, place)
    names, kept = column_names(layout, source), kept_columns(frame, layout, source)
    notation = Notation(options.decimal, point_is_usual=True)
    has_header = layout.header is not None
    return Part(source, [names[i] for i in kept], frame[:, kept], place, has_header, notation, is_sheet=True)


def _chosen_sheet(book: Any, name: str, sheet: str | int | None) -> tuple[str, pl.DataFrame]:
    names = book.sheet_names
    if sheet is not None:
        # A name wins over a position, which counts from 1.
        known = {str(i): n for i, n in enumerate(names, 1)} | {n.strip().casefold(): n for n in names}
        if (found := known.get(str(sheet).strip().casefold())) is None:
            raise OptionError(f"{name} has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, names))}.")
        return found, _texts(book, found)
    sheets = {name: _texts(book, name) for name in names}
    tables = [n for n, cells in sheets.items() if _is_table(cells)]
    tables = tables or [n for n, cells in sheets.items() if cells.height] or names[:1]
    if len(tables) > 1:
        raise OptionError(
            f"{name} has data in the sheets {', '.join(map(repr, tables))}. Choose one with `sheet`."
        )
    return tables[0], sheets[tables[0]]


def _is_table(cells: pl.DataFrame) -> bool:
    """A sheet of notes has no two rows of several cells."""
    return (
        cells.width > 1
        and (cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series() > 1).sum() > 1
    )


def _load(book: Any, sheet: str, kind: str) -> Any:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind)


def _texts(book: Any, sheet: str) -> pl.DataFrame:
    """A failed formula comes back empty, but must not pass for a missing value unless it is #N/A."""
    batch, faults = _load(book, sheet, "string").to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    failed = defaultdict(list)
    for fault in faults.errors if faults else ():
        if "Error(" in fault.detail and "Error(NA)" not in fault.detail:
            failed[fault.offset_position[1]].append(fault.offset_position[0])
    return pl.DataFrame([c.scatter(failed[i], "#ERROR") if i in failed else c for i, c in enumerate(columns)])


def _in_full_precision(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """As text, fastexcel rounds a number to nine decimals. Text that it can parse, such as 007, must stay."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        typed = text.cast(pl.Float64, strict=False)
        rounded = (typed != number).fill_null(False) & number.is_finite()
        exact = number.cast(pl.String).zip_with(rounded, text)
        columns.append(exact.str.strip_chars().fill_null(""))
    return pl.DataFrame(columns)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(
            f"Cannot read {name} as a workbook ({reason}). Save it again, with no password."
        ) from None

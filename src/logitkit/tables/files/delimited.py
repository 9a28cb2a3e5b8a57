"""CSV, TSV and space-aligned text.

Polars parses a regular file. One with blank lines, odd quoting or ragged rows is walked row by row,
which is slower but can name the line.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.cells import MISSING, Notation, is_number
from logitkit.tables.files.dialect import SPACES, Dialect
from logitkit.tables.files.layout import Layout, Record, find_layout
from logitkit.tables.files.parts import Part

_SAMPLE_ROWS, _SAMPLE_CELLS = 100, 5000
_BATCH_CELLS = 10**6
_WHOLE = re.compile(r"-?[0-9]+").fullmatch
_REAL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch


def read_delimited(raw: bytes, source: str, header: bool | None, decimal: str | None, text: set[str]) -> Part:
    if raw.endswith((b"\n\n", b"\n\r\n", b"\x1a")):
        raw = raw.rstrip(b"\r\n\x1a")
    if b"\r" in raw and raw.count(b"\r") != raw.count(b"\r\n"):
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    dialect, sample = _dialect_and_sample(raw, source)
    if not sample:
        raise DataError(f"{source} is empty.")
    layout = find_layout(sample, header)
    if not layout.rows:
        raise DataError(f"{source} has no rows of data.")
    names = _names(layout, source)
    notation = Notation.of(chain.from_iterable(row.cells for row in layout.rows), dialect.separator, decimal)

    def rows() -> Iterator[Record]:
        return dropwhile(lambda record: record.line < layout.rows[0].line, dialect.records(raw, source))

    types = [pl.String if name in text else _type(layout, i, notation) for i, name in enumerate(names)]
    frame = _parse_regular(raw, dialect, layout, types)
    if frame is None:
        frame = _parse_by_row(rows(), layout, source)
    kept = _kept_columns(frame, layout, source)

    def place(row: int) -> str:
        return f"line {next(islice(rows(), row, None)).line}"

    if _ends_with_totals(frame):
        raise DataError(f"{source} ends with totals, in {place(frame.height - 1)}. Remove that line.")
    return Part(
        source,
        [names[i] for i in kept],
        frame[:, kept] if len(kept) < layout.width else frame,
        place,
        layout.header is not None,
        notation,
    )


def _dialect_and_sample(raw: bytes, source: str) -> tuple[Dialect, list[Record]]:
    def sample_of(dialect: Dialect) -> list[Record]:
        records = dialect.records(raw, source)
        first = list(islice(records, 10))
        width = max((len(record.cells) for record in first), default=1)
        return first + list(islice(records, min(_SAMPLE_ROWS, _SAMPLE_CELLS // width)))

    dialect = Dialect.of(raw)
    sample = sample_of(dialect)
    if dialect.separator == SPACES:
        # Words without numbers that do not line up are one column of phrases, such as labels.
        late = sample[len(sample) // 2 :]
        if len({len(r.cells) for r in sample}) > 1 and not any(is_number(c) for r in late for c in r.cells):
            dialect = Dialect("\t")
            return dialect, sample_of(dialect)
        # NumPy writes its header as a comment.
        for _, cells in sample[:-1]:
            if cells[0] == "#" and len(cells) == len(sample[-1].cells) + 1 and any(cells[1:]):
                del cells[0]
    return dialect, sample


def _names(layout: Layout, source: str) -> list[str]:
    cells = layout.header.cells if layout.header else []
    if layout.header and any(cells[layout.width :]):
        raise _ragged(layout.rows[0], len(cells), source)
    names = [name or f"x{i}" for i, name in enumerate([*cells, *[""] * layout.width][: layout.width])]
    return [names[0].removeprefix("# "), *names[1:]]


def _type(layout: Layout, position: int, notation: Notation) -> type[pl.DataType]:
    """The type that the first rows suggest. Polars refuses the file if a later row differs."""
    cells = [row.cells[position] for row in layout.rows if len(row.cells) == layout.width]
    cells = [cell for cell in cells if cell not in MISSING]
    if cells and all(map(_WHOLE, cells)):
        return pl.Int64
    return pl.Float64 if cells and notation.point_is_usual and all(map(_REAL, cells)) else pl.String


def _parse_regular(
    raw: bytes, dialect: Dialect, layout: Layout, types: list[type[pl.DataType]]
) -> pl.DataFrame | None:
    """The rows as Polars reads them, or None unless each line is one full row."""
    separator, quote = dialect.separator.encode(), dialect.quote.encode()
    titles = layout.rows[0].line - 1
    start = sum(map(len, islice(io.BytesIO(raw), titles)))
    quoted = raw.find(quote, start) >= 0
    if dialect.escape or len(layout.rows[0].cells) != layout.width:
        return None
    if quoted and (dialect.separator == SPACES or b" " + quote in raw or quote + b" " in raw):
        return None
    if dialect.separator == SPACES:
        raw = b"\n".join([b" ".join(line.split()) for line in raw[start:].split(b"\n")])
        titles = start = 0
    texts: list[type[pl.DataType]] = [pl.String] * layout.width
    for attempt in (types, texts):
        try:
            frame = pl.read_csv(
                raw,
                has_header=False,
                skip_lines=titles,
                separator=dialect.separator,
                quote_char=dialect.quote if quoted else None,
                schema={str(i): dtype for i, dtype in enumerate(attempt)},
                null_values=["NA"] if raw.find(b"N", start) >= 0 else None,
            )
        except pl.exceptions.PolarsError:
            continue
        lines_are_rows = not quoted or frame.height == raw.count(b"\n", start) + (not raw.endswith(b"\n"))
        return frame if lines_are_rows and _rows_are_full(frame, raw, start, separator) else None
    return None


def _rows_are_full(frame: pl.DataFrame, raw: bytes, start: int, separator: bytes) -> bool:
    """Polars refuses long rows, but pads short and empty ones with nulls."""
    columns = frame.get_columns()
    texts = [column for column in columns if column.dtype == pl.String]
    if columns[-1].has_nulls() or not raw.endswith(b"\n"):
        inside = sum(int(text.str.count_matches(separator.decode(), literal=True).sum()) for text in texts)
        if raw.count(separator, start) - inside != frame.height * (frame.width - 1):
            return False
    if any(column.dtype != pl.String and not column.has_nulls() for column in columns):
        return True
    return not frame.select(pl.all_horizontal(map(_is_blank, columns)).any()).item()


def _is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def _parse_by_row(records: Iterator[Record], layout: Layout, source: str) -> pl.DataFrame:
    schema, batches = {str(i): pl.String for i in range(layout.width)}, []
    while batch := list(islice(records, _BATCH_CELLS // layout.width + 1)):
        for record in batch:
            if len(record.cells) != layout.width:
                raise _ragged(record, layout.width, source)
        batches.append(pl.DataFrame([record.cells for record in batch], schema, orient="row"))
    return pl.concat(batches)


def _kept_columns(frame: pl.DataFrame, layout: Layout, source: str) -> list[int]:
    """Leave out unnamed empty columns, and the unnamed row labels that pandas and R write first."""
    cells = layout.header.cells if layout.header else []
    unnamed = [i for i in range(layout.width) if i >= len(cells) or not cells[i]]
    first = layout.rows[0].cells
    dropped = {i for i in unnamed if not first[i] and _is_blank(frame.to_series(i)).all()}
    if layout.header:
        if any(i >= len(cells) and i not in dropped for i in unnamed):
            raise _ragged(layout.header, layout.width, source)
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


def _ragged(record: Record, width: int, source: str) -> DataError:
    count = len(record.cells)
    mend = "Put quotes around a cell that holds the separator" if count > width else "Add the missing cells"
    return DataError(
        f"Line {record.line} of {source} has {count} cell{'s' * (count != 1)}, but other lines have {width}. "
        f"{mend}, or remove the line."
    )

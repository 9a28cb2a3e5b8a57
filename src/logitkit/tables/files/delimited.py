"""CSV, TSV and space-aligned text.

Polars parses a regular file. One with blank lines, odd quoting or ragged rows is walked row by row,
which is slower but can name the line.
"""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice

import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.cells import MISSING, Notation, is_number
from logitkit.tables.files.dialect import SPACES, Dialect, OpenQuoteError
from logitkit.tables.files.layout import Layout, Record, find_layout
from logitkit.tables.files.options import FileOptions
from logitkit.tables.files.parts import Part
from logitkit.tables.files.plain import PlainFile
from logitkit.tables.files.shape import column_names, is_blank, kept_columns, ragged, refuse_totals

_SAMPLE_ROWS, _SAMPLE_CELLS = 100, 5000
_BATCH_CELLS = 10**6
_HEAD_LINES, _LONGEST_ROW = 200, 2**24
_WHOLE = re.compile(r"-?[0-9]+").fullmatch
_REAL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch


def read_delimited(pieces: Iterator[tuple[bytes, bool]], source: str, options: FileOptions) -> Iterator[Part]:
    """A part for each piece of whole lines. How the file is written is judged once, from the first."""
    reader, rest, line = None, b"", 1
    for piece, last in pieces:
        raw, rest = rest + piece, b""
        if reader is None and not last and raw.count(b"\n") < _HEAD_LINES:
            rest = raw
            continue
        reader = reader or _Reader(raw, source, options)
        try:
            part = reader.read(raw, line, last)
        except OpenQuoteError as error:
            # The piece may have ended inside a cell of several lines, whose row then joins the next piece.
            end = _offset(raw, error.line - line)
            if last or len(raw) - end > _LONGEST_ROW:
                raise
            raw, rest = raw[:end], raw[end:]
            part = reader.read(raw, line, last)
        if part:
            yield part
        if not last:
            line += raw.count(b"\n")


def read_plain(file: PlainFile, source: str, options: FileOptions) -> Part | None:
    """The whole file, or None unless each line is one full row."""
    if file.head.count(b"\n") < _HEAD_LINES:
        return None
    try:
        reader = _Reader(file.head, source, options)
    except DataError:  # The rows may start further down.
        return None
    layout, separator = reader.layout, reader.dialect.separator
    line, cells = layout.rows[0]
    if separator == SPACES or reader.dialect != Dialect(separator) or len(cells) != layout.width:
        return None
    frame = _parse(file.path, line - 1, separator, None, reader.types, file.may_hold_na)
    start = _offset(file.head, line - 1)
    if frame is None or not _rows_are_full(frame, file, start, separator.encode(), file.ends_line):
        return None
    return reader.part(frame, lambda row: f"line {line + row}", last=True)


class _Reader:
    def __init__(self, head: bytes, source: str, options: FileOptions) -> None:
        self.source = source
        self.dialect, sample = _dialect_and_sample(_trimmed(head), source)
        if not sample:
            raise DataError(f"{source} is empty.")
        self.layout = layout = find_layout(sample, options.header)
        if not layout.rows:
            raise DataError(f"{source} has no rows of data.")
        self.names = column_names(layout, source)
        cells = chain.from_iterable(row.cells for row in layout.rows)
        self.notation = Notation.of(cells, self.dialect.separator, options.decimal)
        self.types = [
            pl.String if name in options.text else _type(layout, i, self.notation)
            for i, name in enumerate(self.names)
        ]
        self.kept: list[int] | None = None

    def read(self, raw: bytes, line: int, last: bool) -> Part | None:
        """The rows of text that starts on this line of the file, or None if it has none."""
        layout, source, raw = self.layout, self.source, _trimmed(raw)

        def rows() -> Iterator[Record]:
            records = self.dialect.records(raw, source, line)
            return dropwhile(lambda record: record.line < layout.rows[0].line, records)

        def place(row: int) -> str:
            return f"line {next(islice(rows(), row, None)).line}"

        if next(rows(), None) is None:
            return None
        frame = _parse_regular(raw, max(layout.rows[0].line - line, 0), self.dialect, layout, self.types)
        if frame is None:
            frame = _parse_by_row(rows(), layout, source)
        return self.part(frame, place, last)

    def part(self, frame: pl.DataFrame, place: Callable[[int], str], last: bool) -> Part:
        layout, source = self.layout, self.source
        if self.kept is None:
            self.kept = kept_columns(frame, layout, source)
        for i in set(range(layout.width)).difference(self.kept):
            if not layout.rows[0].cells[i] and len(filled := (~is_blank(frame.to_series(i))).arg_true()):
                raise DataError(
                    f"Column {i + 1} of {source} has no name, but a value in {place(filled[0])}. "
                    "Name the column, or remove the value."
                )
        if last:
            refuse_totals(frame, source, place)
        frame = frame[:, self.kept] if len(self.kept) < layout.width else frame
        names = [self.names[i] for i in self.kept]
        return Part(source, names, frame, place, layout.header is not None, self.notation)


def _trimmed(raw: bytes) -> bytes:
    return raw.rstrip(b"\r\n\x1a") if raw.endswith((b"\n\n", b"\n\r\n", b"\x1a")) else raw


def _offset(raw: bytes, lines: int) -> int:
    return sum(map(len, islice(io.BytesIO(raw), lines)))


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


def _type(layout: Layout, position: int, notation: Notation) -> type[pl.DataType]:
    """The type that the first rows suggest. Polars refuses the file if a later row differs."""
    cells = [row.cells[position] for row in layout.rows if len(row.cells) == layout.width]
    cells = [cell for cell in cells if cell not in MISSING]
    if cells and all(map(_WHOLE, cells)):
        return pl.Int64
    return pl.Float64 if cells and notation.point_is_usual and all(map(_REAL, cells)) else pl.String


def _parse_regular(
    raw: bytes, titles: int, dialect: Dialect, layout: Layout, types: list[type[pl.DataType]]
) -> pl.DataFrame | None:
    """The rows as Polars reads them, or None unless each line is one full row."""
    separator, quote = dialect.separator.encode(), dialect.quote.encode()
    start = _offset(raw, titles)
    quoted = raw.find(quote, start) >= 0
    if dialect.escape or len(layout.rows[0].cells) != layout.width:
        return None
    if quoted and (dialect.separator == SPACES or b" " + quote in raw or quote + b" " in raw):
        return None
    if quoted and raw.count(quote, raw.rfind(b"\n", 0, -1) + 1) % 2:  # Perhaps left open.
        return None
    if dialect.separator == SPACES:
        raw = b"\n".join([b" ".join(line.split()) for line in raw[start:].split(b"\n")])
        titles = start = 0
    may_hold_na, ends_line = raw.find(b"N", start) >= 0, raw.endswith(b"\n")
    frame = _parse(raw, titles, dialect.separator, dialect.quote if quoted else None, types, may_hold_na)
    if frame is None or (quoted and frame.height != raw.count(b"\n", start) + (not ends_line)):
        return None
    return frame if _rows_are_full(frame, raw, start, separator, ends_line) else None


def _parse(
    text_or_path: bytes | str,
    titles: int,
    separator: str,
    quote: str | None,
    types: list[type[pl.DataType]],
    may_hold_na: bool,
) -> pl.DataFrame | None:
    """Columns of these types, or else of text."""
    texts: list[type[pl.DataType]] = [pl.String] * len(types)
    for attempt in (types, texts):
        # Text stays as typed: a column that is carried through may hold Namibia's code.
        absent = {str(i): "NA" for i, dtype in enumerate(attempt) if dtype != pl.String}
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                text_or_path,
                has_header=False,
                skip_lines=titles,
                separator=separator,
                quote_char=quote,
                schema={str(i): dtype for i, dtype in enumerate(attempt)},
                null_values=absent if absent and may_hold_na else None,
                glob=False,
            )
    return None


def _rows_are_full(
    frame: pl.DataFrame, raw: bytes | PlainFile, start: int, separator: bytes, ends_line: bool
) -> bool:
    """Polars refuses long rows, but pads short and empty ones with nulls."""
    columns = frame.get_columns()
    texts = [column for column in columns if column.dtype == pl.String]
    if columns[-1].has_nulls() or not ends_line:
        inside = sum(int(text.str.count_matches(separator.decode(), literal=True).sum()) for text in texts)
        if raw.count(separator, start) - inside != frame.height * (frame.width - 1):
            return False
    if any(column.dtype != pl.String and not column.has_nulls() for column in columns):
        return True
    return not frame.select(pl.all_horizontal(map(is_blank, columns)).any()).item()


def _parse_by_row(records: Iterator[Record], layout: Layout, source: str) -> pl.DataFrame:
    schema, batches = {str(i): pl.String for i in range(layout.width)}, []
    while batch := list(islice(records, _BATCH_CELLS // layout.width + 1)):
        for record in batch:
            if len(record.cells) != layout.width:
                raise ragged(record, layout.width, source)
        batches.append(pl.DataFrame([record.cells for record in batch], schema, orient="row"))
    return pl.concat(batches)

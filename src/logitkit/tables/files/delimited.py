"""CSV, TSV and space-aligned text.

Polars parses a regular file. One with blank lines, odd quoting or ragged rows is walked row by row,
which is slower but can name the line.
"""

import codecs
import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice

import numpy as np
import polars as pl

from logitkit.errors import DataError
from logitkit.tables.files.cells import MISSING, Notation, is_number
from logitkit.tables.files.dialect import SPACES, Dialect, OpenQuoteError
from logitkit.tables.files.layout import Layout, Record, find_layout
from logitkit.tables.files.libsvm import is_libsvm
from logitkit.tables.files.options import FileOptions
from logitkit.tables.files.parts import Part
from logitkit.tables.files.raw import utf8_lines
from logitkit.tables.files.shape import column_names, is_blank, kept_columns, ragged, refuse_totals

_SAMPLE_ROWS, _SAMPLE_CELLS = 100, 5000
_BATCH_CELLS = 10**6
_HEAD_LINES, _LONGEST_ROW = 200, 2**24
_LARGE = 2**22
_WINDOW = 2**18  # Stays in the processor's cache.
_WHOLE = re.compile(r"-?[0-9]+").fullmatch
_REAL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch

Text = bytes | mmap.mmap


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


def read_in_place(path: str, options: FileOptions) -> Part | None:
    """A large, regular file of UTF-8, with no copy of its text in memory. None for any other."""
    if not os.path.isfile(path) or os.path.getsize(path) < _LARGE:
        return None
    # The usual way reports any fault, with the whole text at hand.
    with suppress(OSError, DataError), open(path, "rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw:
            if raw.find(b"\0") >= 0 or _trimmed(raw[-3:]) != raw[-3:]:
                return None
            head = b"".join(islice(file, _HEAD_LINES)).removeprefix(codecs.BOM_UTF8)
            if is_libsvm(head) or next(utf8_lines([head], path, None))[0] != head:
                return None
            reader = _Reader(head, path, options)
            frame = reader.parse_regular(raw, reader.first_line - 1, os.path.abspath(path))
        if frame is not None:
            return reader.part(frame, lambda row: f"line {reader.first_line + row}", last=True)
    return None


class _Reader:
    def __init__(self, head: bytes, source: str, options: FileOptions) -> None:
        self.source = source
        self.dialect, sample = _dialect_and_sample(_trimmed(head), source)
        if not sample:
            raise DataError(f"{source} is empty.")
        self.layout = layout = find_layout(sample, options.header)
        if not layout.rows:
            raise DataError(f"{source} has no rows of data.")
        self.first_line = layout.rows[0].line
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
        raw, first = _trimmed(raw), max(line, self.first_line)

        def rows() -> Iterator[Record]:
            return dropwhile(lambda row: row.line < first, self.dialect.records(raw, self.source, line))

        if next(rows(), None) is None:
            return None
        if (frame := self.parse_regular(raw, first - line)) is not None:
            return self.part(frame, lambda row: f"line {first + row}", last)
        frame = _parse_by_row(rows(), self.layout, self.source)
        return self.part(frame, lambda row: f"line {next(islice(rows(), row, None)).line}", last)

    def parse_regular(self, raw: Text, titles: int, path: str | None = None) -> pl.DataFrame | None:
        """The rows as Polars reads them, from `path` if given. None unless each line is one full row."""
        separator, quote, start = self.dialect.separator, self.dialect.quote, _offset(raw, titles)
        quoted = raw.find(quote.encode(), start) >= 0
        if self.dialect.escape or len(self.layout.rows[0].cells) != self.layout.width:
            return None
        if separator == SPACES:
            if quoted or path:
                return None
            raw = b"\n".join([b" ".join(line.split()) for line in raw[start:].split(b"\n")])
            titles = start = 0
        may_hold_na = raw.find(b"N", start) >= 0
        frame = _parse(path or raw[:], titles, separator, quote if quoted else None, self.types, may_hold_na)
        if frame is None or (quoted and not _quotes_are_plain(frame, raw, start, quote)):
            return None
        return frame if _rows_are_full(frame, raw, start, separator) else None

    def part(self, frame: pl.DataFrame, place: Callable[[int], str], last: bool) -> Part:
        layout, source = self.layout, self.source
        if frame.dtypes != self.types:
            frame = pl.DataFrame(list(map(_as_type, frame, self.types)))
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


def _offset(raw: Text, lines: int) -> int:
    end = 0
    for _ in range(lines):
        end = raw.find(b"\n", end) + 1 or len(raw)
    return end


def _count(raw: Text, mark: str, start: int) -> int:
    """Several times as fast as `bytes.count`."""
    text = np.frombuffer(raw, np.uint8)
    windows = (text[i : i + _WINDOW] for i in range(start, len(raw), _WINDOW))
    return sum(int(np.count_nonzero(window == ord(mark))) for window in windows)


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


def _as_type(cells: pl.Series, dtype: type[pl.DataType]) -> pl.Series:
    """One odd cell turns every column into text. Those that are plain numbers are spared the slow judging."""
    typed = cells.cast(dtype, strict=False)
    return typed if cells.filter(typed.is_null()).is_in(MISSING).all() else cells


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


def _quotes_are_plain(frame: pl.DataFrame, raw: Text, start: int, quote: str) -> bool:
    """Polars may join lines at a stray quote or close an open one, and takes one after padding for text."""
    if frame.height != _count(raw, "\n", start) + (raw[-1:] != b"\n"):
        return False
    if _count(raw, quote, raw.rfind(b"\n", 0, -1) + 1) % 2:
        return False
    padded = any(column.dtype == pl.String and column.str.starts_with(" ").any() for column in frame)
    return not (padded and raw.find(f" {quote}".encode(), start) >= 0)


def _rows_are_full(frame: pl.DataFrame, raw: Text, start: int, separator: str) -> bool:
    """Polars refuses long rows, but pads short and empty ones with nulls."""
    columns = frame.get_columns()
    if columns[-1].has_nulls() or raw[-1:] != b"\n":
        texts = [column for column in columns if column.dtype == pl.String]
        inside = sum(int(text.str.count_matches(separator, literal=True).sum()) for text in texts)
        if _count(raw, separator, start) - inside != frame.height * (frame.width - 1):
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

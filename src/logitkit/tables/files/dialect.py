"""Split text into rows of cells, at a separator or at runs of spaces."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from logitkit.errors import DataError
from logitkit.tables.files.cells import is_number
from logitkit.tables.files.layout import Record

SPACES = " "
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_BYTES = 100, 2**15
_QUOTED_OR_BARE = re.compile(r'"([^"]*)"|(\S+)')


class OpenQuoteError(DataError):
    """The text ends inside a quoted cell of the row that starts on `line`."""

    line = 0


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    @classmethod
    def of(cls, raw: bytes) -> "Dialect":
        lines = raw[: raw.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode().split("\n")[:_SAMPLE_LINES]
        lines = [line for line in lines if line.strip() and line[0] != "#"]
        if _are_aligned(lines[len(lines) // 2 :]):
            return cls(SPACES)
        sample = "\n".join(lines)[:_SAMPLE_BYTES] + "\n"
        separators = [mark for mark in _SEPARATORS if mark in sample]
        # The detector takes longer to load than a small fit takes, so it is asked only if there is a choice.
        if len(separators) < 2 and "'" not in sample and "\\" not in sample:
            return cls(separators[0] if separators else SPACES)
        from clevercsv import Detector

        found = Detector().detect(sample, delimiters=list(_SEPARATORS))
        if found is None:
            return cls(max(_SEPARATORS, key=sample.count))
        quote = "'" if found.quotechar == "'" else '"'
        return cls(found.delimiter or SPACES, quote, "\\" if found.escapechar == "\\" else None)

    def records(self, raw: bytes, source: str, first: int = 1) -> Iterator[Record]:
        """The rows that are not empty, with their cells stripped of padding."""
        lines = io.TextIOWrapper(io.BytesIO(raw), "utf-8")
        rows = (
            _split_at_spaces(lines, first) if self.separator == SPACES else self._split(lines, source, first)
        )
        for line, cells in rows:
            if any(cells):
                yield Record(line, cells)

    def _split(self, lines: Iterator[str], source: str, first: int) -> Iterator[tuple[int, list[str]]]:
        # Strictness stops an open quote from swallowing rows, but would also refuse padding after a quote.
        quote = self.quote
        padding = re.compile(rf"({quote}[^{quote}]*{quote})(?: +(?=[{self.separator}\n]|$))?")

        def unpadded(text: str) -> str:
            opened = quote * (reader.line_num + first > line)  # the line goes on with a quoted cell
            return padding.sub(r"\1", opened + text)[len(opened) :]

        reader: Any = csv.reader(
            (unpadded(text) if f"{quote} " in text else text for text in lines),
            delimiter=self.separator,
            quotechar=quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=True,
        )
        line = first
        try:
            for cells in reader:
                yield line, list(map(str.strip, cells))
                line = reader.line_num + first
        except csv.Error as error:
            message = (
                f"Cannot split line {line} of {source} into cells ({error}). "
                "Close each quoted cell, and double any quote mark inside one."
            )
            if "end of data" not in str(error):
                raise DataError(message) from None
            unclosed = OpenQuoteError(message)
            unclosed.line = line
            raise unclosed from None


def _are_aligned(lines: list[str]) -> bool:
    """Whether spaces part the cells, which no detector considers. Commas may then be only in numbers."""
    rows = [line.strip().split(SPACES) for line in lines]
    marked = (cell for row in rows for cell in row if not set(cell).isdisjoint(_SEPARATORS))
    return all(len(row) > 1 for row in rows) and all(is_number(c) and c.strip(",") == c for c in marked)


def _split_at_spaces(lines: Iterator[str], first: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, first):
        yield number, [a or b for a, b in _QUOTED_OR_BARE.findall(line)] if '"' in line else line.split()

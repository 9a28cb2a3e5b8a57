"""Where the titles end, the header stands and the data begin, judged from a file's first rows."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from logitkit.tables.files.cells import NO_NUMBER, is_number


class Record(NamedTuple):
    """A row that is not empty: the line on which it starts, and its cells."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: Record | None
    rows: list[Record]  # The first rows of data.
    width: int


def find_layout(records: list[Record], header: bool | None) -> Layout:
    # Of equally common widths the first is taken, so that the later rows are the ones called ragged.
    widths = Counter(len(record.cells) for record in records if not _is_title(record))
    width = widths.most_common(1)[0][0] if widths else 1
    # In a single column of words nearly every row looks like a title.
    if width > 1 and 2 * widths.total() < len(records) and sum(len(r.cells) == 1 for r in records[-3:]) == 3:
        width = 1
    full = [record.cells for record in records if len(record.cells) == width]
    numeric = [
        i for i, cells in enumerate(zip(*full[len(full) // 2 :][:9], strict=True)) if _are_numbers(cells)
    ]
    at = None if header is False else _find_header(records, width, numeric, forced=bool(header))
    if at is not None:
        return Layout(records[at], records[at + 1 :], width)
    titles = 0
    while (
        titles < len(records)
        and _is_title(records[titles])
        and (width > 1 or records[titles].cells[0][:1] == "#")
    ):
        titles += 1
    return Layout(None, records[titles:], width)


def _find_header(records: list[Record], width: int, numeric: list[int], forced: bool) -> int | None:
    def has_names(cells: list[str]) -> bool:
        return any(_is_word(cells[i]) for i in numeric if i < len(cells))

    def is_data(cells: list[str]) -> bool:
        filled = len(cells) == width and 2 * sum(map(bool, cells)) > width
        return filled and not has_names(cells) and any(is_number(cells[i]) for i in numeric)

    def merit(at: int) -> tuple[bool, int, bool, bool]:
        line, cells = records[at]
        reach = max(i for i, cell in enumerate(cells) if cell) + 1
        touches_next = at + 1 < len(records) and records[at + 1].line == line + 1
        return len(cells) == width, min(reach, width), not cells[0].startswith("#"), touches_next

    start = next((at for at, record in enumerate(records) if is_data(record.cells)), len(records))
    above = [at for at in range(start) if width == 1 or not _is_title(records[at])]
    if numeric and not forced:
        above = [at for at in above if has_names(records[at].cells) or len(records[at].cells) != width]
    if not above:
        return start if start < len(records) and (forced or _is_numbering(records[start:])) else None
    at = max(above, key=merit)
    cells, below = records[at].cells, [r.cells for r in records[at + 1 :] if len(r.cells) == width]
    if forced or not below:
        return at
    if numeric:
        return at if _may_be_names(cells, width) else None
    # With words only, a first row whose words all recur below them is data.
    recurs = (
        any(row[i].casefold() == cell.casefold() for row in below) for i, cell in enumerate(cells[:width])
    )
    return None if all(recurs) else at


def _may_be_names(cells: list[str], width: int) -> bool:
    """Names may be years or counts, but a row of other numbers with a word in it is data with a fault."""
    numbers, words = list(filter(is_number, cells)), sum(map(_is_word, cells))
    if not numbers:
        return words > 0
    if len(cells) != width or not all(map(str.isdecimal, numbers)):
        return words > 3 * len(numbers)
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return words > len(numbers) or (len(steps) <= 1 and min(steps, default=int(numbers[0]) - 1) > 0)


def _is_title(record: Record) -> bool:
    filled = [cell for cell in record.cells if cell]
    # pandas heads a lone column with a blank for its index and then its name.
    return len(filled) == 1 and _is_word(filled[0]) and record.cells != ["", filled[0]]


def _is_numbering(records: list[Record]) -> bool:
    """Whether the first row is the 0, 1, 2, ... that pandas writes above unnamed columns of decimals."""
    names = [cell for cell in records[0].cells if cell]
    counts_up = len(names) > 1 and names == [str(i) for i in range(len(names))]
    return (
        counts_up
        and len(records) > 1
        and not any(cell.isdigit() for cell in records[1].cells[-len(names) :][:2])
    )


def _is_word(cell: str) -> bool:
    return cell not in NO_NUMBER and not is_number(cell)


def _are_numbers(cells: tuple[str, ...]) -> bool:
    return sum(map(is_number, cells)) > sum(map(_is_word, cells))

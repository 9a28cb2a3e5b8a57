"""A fit in words and formatted numbers, which the terminal, a notebook and the report each lay out."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from logitkit.inference.plain import aligned

WIDTH = 100


class Text(str):
    """Shows as itself at a prompt, not as one quoted line."""

    __repr__ = str.__str__


class Section(NamedTuple):
    """Rows of the table of estimates, under the name of their class if there are several."""

    title: str
    rows: list[list[str]]


class Overview(NamedTuple):
    title: str
    modelled: list[str]
    problems: list[str]
    rows: list[str]
    headings: list[str]
    sections: list[Section]
    more: str  # says what the table leaves out
    statistics: dict[str, str]

    def text(self) -> str:
        parts = [
            _wrap([self.title, *self.modelled]),
            _wrap(f"Warning: {problem}" for problem in self.problems),
            _wrap(self.rows),
            self._table(),
            aligned(list(self.statistics.items())),
        ]
        return Text("\n\n".join("\n".join(lines) for lines in parts if lines))

    def _table(self) -> list[str]:
        rows = iter(aligned([["", *self.headings], *(row for part in self.sections for row in part.rows)]))
        indent = "  " * any(part.title for part in self.sections)
        lines = [indent + next(rows)]
        for part in self.sections:
            lines += [part.title, *(indent + next(rows) for _ in part.rows)]
        return [line for line in (*lines, self.more) if line]


def _wrap(paragraphs: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    # No line breaks inside a pair such as "home = own".
    return [wrapper.fill(text.replace(" = ", "\0=\0")).replace("\0=\0", " = ") for text in paragraphs]

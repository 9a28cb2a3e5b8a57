"""Refuse columns that would fit without complaint and mean nothing: identifiers, dates, spoilt numbers."""

import re

import numpy as np

from logitkit.errors import DataError
from logitkit.formula.frame import Frame
from logitkit.formula.levels import first_row, is_number
from logitkit.tables import Column, Factor

# Up to this many levels, a column is believed to be categories whatever they look like.
FEW_LEVELS = 10

_DATE = re.compile(r"\s*\d{1,4}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d{1,4}($|[ T])")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index|row_?names?|unnamed: 0|)|.*[a-z](Id|ID)")


def refuse_swept(name: str, column: Column, frame: Frame) -> None:
    """Check a column that the user did not ask for by name."""
    if frame.rows <= FEW_LEVELS:
        return
    if isinstance(column, Factor):
        count, example = len(column.levels), column.levels[column.codes[0]]
        if count <= FEW_LEVELS:
            return
        if all(isinstance(level, str) and _DATE.match(level) for level in column.levels[:FEW_LEVELS]):
            kind, mend = "dates", "turn it into a number such as the days since some start"
        elif 2 * count > frame.rows:
            kind, mend = "an identifier", f"write C({_quoted(name)}) to give each value a coefficient"
        else:
            return
    elif _IDENTIFIER.fullmatch(name) and len(np.unique(column)) == frame.rows and not (column % 1).any():
        count, example = frame.rows, int(column[0])
        kind, mend = "an identifier", "name it in the formula to use it as a number"
    else:
        return
    raise DataError(
        f"Column {name!r} looks like {kind}: it has {count:,} different values in {frame.rows:,} rows, "
        f"such as {example!r} in {frame.place(0)}. Leave it out, as in `y ~ . - {_quoted(name)}`, or {mend}."
    )


def refuse_stray_word(name: str, column: Factor, frame: Frame) -> None:
    """Check that a text column is not a number column with a few words in it."""
    if len(column.levels) <= FEW_LEVELS:
        return
    words = []
    for code, level in enumerate(column.levels):
        if not is_number(level):
            words.append(code)
            if len(words) > len(column.levels) // FEW_LEVELS:
                return
    if words:
        row, word = first_row(column, words)
        raise DataError(
            f"Column {name!r} holds numbers, but {frame.place(row)} holds {word!r}. Correct it or leave it "
            f"empty; if the values are categories, write C({_quoted(name)})."
        )


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"

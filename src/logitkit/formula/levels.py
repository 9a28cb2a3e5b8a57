"""Name, find and reorder the levels of a factor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.tables import Factor


def spell(level: Any) -> str:
    """A level as text. 2.0 is "2", since one missing value turns a column of integers into floats."""
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def fold(level: Any) -> str:
    """A level as text, without regard to case or padding."""
    return spell(level).strip().casefold()


def listing(items: Sequence[Any], most: int = 8) -> str:
    shown = ", ".join(repr(item) if isinstance(item, str) else spell(item) for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def positions(wanted: Sequence[Any], levels: Sequence[Any]) -> list[int]:
    """Where each wanted level is among `levels`, or -1. The number 2 and the text "2" find each other."""
    index = {spell(level): i for i, level in enumerate(levels)} | {level: i for i, level in enumerate(levels)}
    return [index[level] if level in index else index.get(spell(level), -1) for level in wanted]


def find(wanted: Any, levels: Sequence[Any], option: str, variable: str) -> int:
    """The position of the level that an option names."""
    if isinstance(wanted, str | int | float | np.generic):
        if (position := positions([wanted], levels)[0]) >= 0:
            return position
        if len(alike := [i for i, level in enumerate(levels) if fold(level) == fold(wanted)]) == 1:
            return alike[0]
    raise OptionError(
        f"`{option}` asks for {wanted!r}, but no row used has that in {variable!r}. "
        f"Choose from {listing(levels)}."
    )


def recode(factor: Factor, levels: Sequence[Any], new_codes: Sequence[int] | None = None) -> Factor:
    """The same rows under other levels. Rows whose level is not among them become missing."""
    if new_codes is None:
        if factor.levels == tuple(levels):
            return factor
        new_codes = positions(factor.levels, levels)
    lookup = np.array([*new_codes, -1], np.min_scalar_type(-len(levels) - 1))
    return Factor(lookup.take(factor.codes), tuple(levels))


def with_baseline(factor: Factor, position: int) -> Factor:
    """Move one level to the front."""
    levels = list(factor.levels)
    return recode(factor, [levels.pop(position), *levels])


def is_number(level: Any) -> bool:
    try:
        float(level)
    except ValueError:
        return False
    return True


def first_row(factor: Factor, codes: Sequence[int]) -> tuple[int, Any]:
    """The first row that has one of these codes, and its level."""
    row = int(np.isin(factor.codes, codes).argmax())
    return row, factor.levels[factor.codes[row]]

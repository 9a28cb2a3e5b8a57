"""Name, find and reorder the levels of a factor."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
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
    index = _index(levels)
    return [index[level] if level in index else index.get(spell(level), -1) for level in wanted]


def _index(levels: Sequence[Any]) -> dict[Any, int]:
    spelt = {spell(level): i for i, level in enumerate(levels) if not isinstance(level, str)}
    return spelt | {level: i for i, level in enumerate(levels)}


class Levels:
    """Finds a model's levels in new rows: 7 by "007" and "007" by 7, but never one text by another."""

    def __init__(self, levels: Sequence[Any]) -> None:
        self._levels, self.known = levels, _index(levels)

    def find(self, value: Any) -> int:
        """The level's position, or -1."""
        if (code := self.known.get(value)) is not None or (code := self.known.get(spell(value))) is not None:
            return code
        if isinstance(value, str):
            return self.known.get(_number(value), -1)
        return self._by_number.get(value, -1)

    @cached_property
    def _by_number(self) -> dict[float, int]:
        numbers = [_number(level) if isinstance(level, str) else None for level in self._levels]
        counts = Counter(numbers)  # 7 could be either of "07" and "007", so it is neither
        return {x: i for i, x in enumerate(numbers) if x is not None and counts[x] == 1}


def _number(text: str) -> float | None:
    if "_" not in text:  # Python would read "1_2" as 12
        for kind in (int, float):
            with suppress(ValueError):
                return kind(text)
    return {"true": True, "false": False}.get(fold(text))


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
    if new_codes is None and factor.levels == tuple(levels):
        return factor
    return factor.recoded(levels, positions(factor.levels, levels) if new_codes is None else new_codes)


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

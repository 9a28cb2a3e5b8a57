"""Find a model's levels in new rows. One file may give as a number what another gives as text."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from logitkit.formula.levels import fold, spell

UNSEEN = -1


class Levels:
    """Finds 7 by "007" and "007" by 7, but never takes one text for another."""

    def __init__(self, levels: Sequence[Any]) -> None:
        self._levels = levels
        self.known = {spell(x): i for i, x in enumerate(levels)} | {x: i for i, x in enumerate(levels)}
        self._by_number: dict[float, int] | None = None

    def find(self, value: Any) -> int:
        if (code := self.known.get(value)) is not None or (code := self.known.get(spell(value))) is not None:
            return code
        if isinstance(value, str):
            number = _number(value)
            return UNSEEN if number is None else self.known.get(number, UNSEEN)
        if self._by_number is None:
            numbers = [_number(level) if isinstance(level, str) else None for level in self._levels]
            counts = Counter(numbers)  # 7 could be either of "07" and "007", so it is neither
            self._by_number = {x: i for i, x in enumerate(numbers) if x is not None and counts[x] == 1}
        return self._by_number.get(value, UNSEEN)


def _number(text: str) -> float | None:
    if "_" not in text:  # Python would read "1_2" as 12
        for kind in (int, float):
            with suppress(ValueError):
                return kind(text)
    return {"true": True, "false": False}.get(fold(text))

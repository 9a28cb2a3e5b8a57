"""Take values out of parsed JSON, and name the place of any that is not as it should be."""

import math
import reprlib
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import DataError

INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}


class Entry(NamedTuple):
    """A value, and where it stands in the file."""

    value: Any
    place: str = ""

    def require(self, holds: Any, what: str) -> None:
        if not holds:
            place = self.place if len(self.place) < 100 else f"{self.place[:50]}...{self.place[-40:]}"
            raise DataError(f"{place or 'the model'} must {what}, but is {reprlib.repr(self.value)}.")

    def fields(self, *keys: str) -> list["Entry"]:
        """These fields of an object, which may have no others."""
        self.require(type(self.value) is dict, "be an object")
        for key in self.value.keys() - keys:
            self.require(False, f"have no field {key[:40]!r}")
        for key in keys:
            self.require(key in self.value, f"have the field {key!r}")
        return [Entry(self.value[key], f"{self.place}.{key}".lstrip(".")) for key in keys]

    def items(self, least: int = 0, most: float = math.inf) -> list["Entry"]:
        self.require(type(self.value) is list, "be a list")
        self.require(len(self.value) >= least, f"have at least {least:,} entries")
        self.require(len(self.value) <= most, f"have at most {most:,} entries")
        return [Entry(item, f"{self.place}[{i}]") for i, item in enumerate(self.value)]

    def text(self) -> str:
        self.require(type(self.value) is str, "be text")
        return self.value

    def optional_text(self) -> str | None:
        return None if self.value is None else self.text()

    def choice(self, choices: Collection[str]) -> str:
        self.require(self.text() in choices, f"be one of {', '.join(choices)}")
        return self.value

    def flag(self) -> bool:
        self.require(type(self.value) is bool, "be true or false")
        return self.value

    def whole(self, least: int, most: int) -> int:
        holds = type(self.value) is int and least <= self.value <= most
        self.require(holds, f"be a whole number from {least:,} to {most:,}")
        return self.value

    def number(self) -> float:
        return float(self.numbers())

    def numbers(self, *shape: int | None) -> np.ndarray:
        """Finite numbers in nested lists. A length of None is free."""
        cells = [self.value]
        for length in shape:
            fits = all(type(cell) is list and length in (None, len(cell)) for cell in cells)
            self.require(fits, f"be a list of shape {' x '.join(map(str, shape)).replace('None', 'n')}")
            cells = [item for cell in cells for item in cell]
        values = np.array(math.nan)
        if set(map(type, cells)) <= {int, float}:
            with suppress(OverflowError):
                values = np.array(cells, np.float64).reshape([-1 if n is None else n for n in shape])
        self.require(np.isfinite(values).all(), "hold only finite numbers" if shape else "be a finite number")
        return values

    def level(self) -> Any:
        """Text, a number, true or false, in the type that it was written in."""
        if type(self.value) is dict:
            return INFINITIES[self.fields("number")[0].choice(INFINITIES)]
        if type(self.value) not in (str, bool) and not (type(self.value) is int and abs(self.value) < 2**64):
            self.number()
        return self.value

    def levels(self, least: int) -> tuple[Any, ...]:
        texts = type(self.value) is list and len(self.value) >= least and set(map(type, self.value)) == {str}
        levels = tuple(self.value if texts else [item.level() for item in self.items(least)])
        self.require(len(set(levels)) == len(levels), "have no repeats")
        return levels

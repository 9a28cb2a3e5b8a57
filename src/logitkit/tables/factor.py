"""Categories as integer codes, and quick ways to find the codes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

FEW_ROWS = 700  # Python codes this many texts in the time that a library takes to set about it


@dataclass(frozen=True, eq=False, slots=True)
class Factor:
    """A categorical column: row i holds `levels[codes[i]]`, or is missing where its code is -1."""

    codes: np.ndarray
    levels: tuple[Any, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def used(self) -> "Factor":
        """The same column without the levels that no row holds."""
        kept = _present(self.codes, len(self.levels))
        if len(kept) == len(self.levels):
            return self
        return _keep(self.codes, self.levels, kept)

    def recoded(self, levels: Sequence[Any], new_codes: Iterable[int]) -> "Factor":
        """The same rows under other levels, given each old level's new code, or -1."""
        new = np.array([*new_codes, -1], _code_type(len(levels)))
        return Factor(_translated(self.codes, new), tuple(levels))

    def renamed(self, names: Sequence[Any], levels: Sequence[Any]) -> "Factor":
        """Likewise, given each old level's new name. A name that is not among `levels` is missing."""
        if self.levels == tuple(names) == tuple(levels):
            return self
        code_of = {level: code for code, level in enumerate(levels)}
        return self.recoded(levels, [code_of.get(name, -1) for name in names])


Column: TypeAlias = np.ndarray | Factor


def sorted_factor(codes: np.ndarray, levels: Sequence[Any]) -> Factor:
    """Renumber codes so that their levels are in sorted order. None stands for a code that no row has."""
    real = [code for code, level in enumerate(levels) if level is not None]
    return _keep(codes, levels, sorted(real, key=levels.__getitem__))


def factor_of_texts(texts: list[str | None]) -> Factor:
    """For `FEW_ROWS` or fewer."""
    levels = sorted({text for text in set(texts) if text is not None})
    code_of = {None: -1} | {level: code for code, level in enumerate(levels)}
    return Factor(np.fromiter(map(code_of.__getitem__, texts), _code_type(len(levels))), tuple(levels))


def spellings(factor: Factor, names: Sequence[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    """The names of a factor's levels, grouped by their key, the commonest first."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(key(name), []).append(name)
    if mixed := [group for group in groups.values() if len(group) > 1]:
        rows: Counter[str] = Counter()
        for name, count in zip(names, np.bincount(factor.codes[factor.codes >= 0]), strict=False):
            rows[name] += count
        for group in mixed:
            group.sort(key=rows.__getitem__, reverse=True)
    return groups


def factor_of_numbers(values: np.ndarray) -> Factor:
    """Each distinct number becomes a level, and NaN is missing."""
    if not len(values):
        return Factor(np.empty(0, np.int8), ())
    low, high = values[values.argmin()].item(), values[values.argmax()].item()
    if low != low:
        known = ~np.isnan(values)
        rest = factor_of_numbers(values[known])
        codes = np.full(len(values), -1, rest.codes.dtype)
        codes[known] = rest.codes
        return Factor(codes, rest.levels)
    # Whole numbers in a narrow range are their own codes but for a shift, which saves the sort.
    if low > -(2**30) and high < 2**30 and high - low < max(127, len(values)):
        first, count = int(low), int(high) - int(low) + 1
        whole = values.astype(_code_type(max(count, abs(first), abs(int(high)))))
        if values.dtype.kind != "f" or (whole == values).all():
            if first:
                whole -= first
            kept = _present(whole, count)
            codes = whole if len(kept) == count else _renumber(whole, count, kept)
            return Factor(codes, tuple(map(type(low), [first + code for code in kept])))
    levels, codes = np.unique(values, return_inverse=True)
    return Factor(codes.astype(_code_type(len(levels))), tuple(levels.tolist()))


def _code_type(count: int) -> type[np.signedinteger]:
    return np.int8 if count < 2**7 else np.int16 if count < 2**15 else np.int32


def _present(codes: np.ndarray, count: int) -> list[int]:
    """The codes below `count` that occur."""
    if count < 2**7:
        # A search for one byte runs at memory speed and stops at the first hit.
        raw = codes.astype(np.int8, copy=False).tobytes()
        return [code for code in range(count) if code in raw]
    seen = np.zeros(count + 1, bool)
    seen[codes] = True
    return np.flatnonzero(seen[:count]).tolist()


def _keep(codes: np.ndarray, levels: Sequence[Any], kept: list[int]) -> Factor:
    return Factor(_renumber(codes, len(levels), kept), tuple([levels[code] for code in kept]))


def _renumber(codes: np.ndarray, count: int, kept: list[int]) -> np.ndarray:
    """Turn the code `kept[i]` into i. Missing rows stay missing."""
    new = np.full(count + 1, -1, _code_type(len(kept)))
    new[kept] = np.arange(len(kept))
    return _translated(codes, new)


def _translated(codes: np.ndarray, new: np.ndarray) -> np.ndarray:
    """`new[codes]`, where the last of `new` is -1."""
    if len(new) <= 2**7 and new.itemsize == 1:  # NumPy would first widen each code to eight bytes
        raw = bytearray(codes.astype(np.int8, copy=False).data)
        return np.frombuffer(raw.translate(new.tobytes().ljust(256, b"\xff")), np.int8)
    return new.take(codes)

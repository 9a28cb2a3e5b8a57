"""What a column of typed cells means: numbers, truth values or categories."""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from logitkit.errors import ColumnWarning, DataError
from logitkit.tables.factor import Column, Factor, spellings
from logitkit.tables.polars_frames import distinct_texts, polars_column

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
# Among words these may be real answers, but among numbers they cannot be.
NO_NUMBER = [*MISSING, "na", "n.a.", "NAN", "None", "none", "Null", ".", "?", "-", "--", "\u2013", "\u2014"]

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # from the full width of East Asian keyboards
_SPACERS = " '\u00a0\u202f\u2019"
_MONEY = r"\s?[$€£¥]\s?"
_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})([T ]\d.*)?$"
)
_WITH_UNIT = r"^[-+(]?[0-9][0-9., ]*(%|\)| ?[A-Za-z]{1,3})?$"
_REMEMBERED = 10**5  # Spellings kept from block to block, so that identifiers do not fill the memory.
_FEW = 12  # Up to this many distinct values, digits may well be the names of categories.


def _number_pattern(mark: str, group: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACERS}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return rf"^[-+\u2212]?(?:{_MONEY}-?)?(?:{digits}|(?i:inf|infinity))(?:{_MONEY})?$"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_WITH_POINT, _WITH_COMMA = (re.compile(pattern).match for pattern in _NUMBER.values())


def is_number(cell: str) -> bool:
    return bool(_WITH_POINT(cell) or _WITH_COMMA(cell))


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers, for the columns whose own cells leave it open, as 1,234 does."""

    decimal: str | None
    point_is_usual: bool

    @classmethod
    def of(cls, cells: Iterable[str], separator: str, decimal: str | None) -> "Notation":
        if decimal is None:
            marks = {(not _WITH_POINT(cell), not _WITH_COMMA(cell)) for cell in set(cells)}
            point, comma = (False, True) in marks, (True, False) in marks
            decimal = None if point == comma else "." if point else ","
            return cls(decimal, not comma and (point or separator != ";"))
        return cls(decimal, decimal == ".")


@dataclass
class Habit:
    """What earlier blocks of a column held, so that later ones are read alike."""

    kind: str | None = None  # "numbers", "truth values" or "categories"
    mark: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)


class _Cells:
    """A column as its distinct `values` without padding. A mask over them chooses rows."""

    def __init__(self, cells: pl.Series, subject: str, place: Callable[[int], str]) -> None:
        self.codes, typed = distinct_texts(cells)
        self.values = typed.str.strip_chars().fill_null("")
        self.subject, self.place = subject, place

    def matching(self, pattern: str) -> np.ndarray:
        return self.values.str.contains(pattern).to_numpy()

    def rows(self, mask: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.append(mask, False)[self.codes])

    def distinct(self, mask: np.ndarray) -> int:
        return self.values.filter(mask).n_unique()

    def fault(self, mask: np.ndarray, problem: str) -> DataError:
        row = int(self.rows(mask)[0])
        value = self.values[int(self.codes[row])]
        return DataError(f"{self.subject} holds {value[:60]!r} in {self.place(row)}{problem}")

    def spread(self, meanings: pl.Series) -> Column:
        """Each row's number, from that of each value."""
        if self.codes.min(initial=0) < 0:
            meanings = meanings.extend_constant(None, 1)
        return polars_column(meanings.gather(self.codes), self.subject)


def read_cells(
    series: pl.Series,
    subject: str,
    place: Callable[[int], str],
    notation: Notation,
    as_text: bool,
    habit: Habit,
) -> Column:
    """Read a column of a file that states no types."""
    if series.dtype != pl.String and not as_text and habit.kind in (None, "numbers"):
        habit.kind = "numbers" if series.count() else habit.kind
        return polars_column(series, subject)
    cells = _Cells(series, subject, place)
    if as_text or habit.kind == "categories":
        return _categories(cells, None if as_text else habit)
    present = ~cells.values.is_in(NO_NUMBER).to_numpy()
    fits = {mark: cells.matching(pattern) for mark, pattern in _NUMBER.items()}
    words, untrue = present & ~(fits["."] | fits[","]), present & ~cells.matching("(?i)^(true|false)$")
    if habit.kind == "truth values" and untrue.any():
        raise cells.fault(untrue, " among truth values. Correct it, or leave the cell empty.")
    if not words.any():
        habit.kind = "numbers" if present.any() else habit.kind
        misfits = {mark: present & ~fit for mark, fit in fits.items()}
        return _numbers(cells, _decimal_mark(cells, misfits, notation, habit))
    _refuse_near_numbers(cells, present, words, were_numbers=habit.kind == "numbers")
    if not untrue.any():
        habit.kind = "truth values"
        truth = cells.values.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
        return cells.spread(truth)
    habit.kind = "categories"
    return _categories(cells, habit)


def _refuse_near_numbers(cells: _Cells, present: np.ndarray, words: np.ndarray, were_numbers: bool) -> None:
    """Numbers with a stray word, dates and measurements with units would all pass for categories."""

    def most(mask: np.ndarray) -> bool:
        return bool(mask.any()) and 2 * len(cells.rows(mask)) >= len(cells.rows(present))

    numbers, keep = present & ~words, " If the column holds categories, name it in the `text` option."
    varied = numbers.any() and cells.distinct(numbers) > max(_FEW, cells.distinct(words))
    if were_numbers or varied or most(numbers):
        # Grades such as 1, 2, 3+ are few and recur; a slip of the finger does not.
        held = cells.values.gather(cells.codes[cells.rows(words)])
        graded = cells.distinct(present) <= _FEW and (held.str.contains("[0-9]") & held.is_duplicated()).all()
        if were_numbers or not graded:
            mend = "Correct it, or leave the cell empty if it is missing."
            raise cells.fault(words, f" among numbers. {mend}{keep}")
    if most(dates := cells.matching(_DATE)):
        raise cells.fault(dates, f", a date. Turn dates into numbers, or leave the column out.{keep}")
    if most(units := cells.matching(_WITH_UNIT)) and cells.distinct(present) > _FEW:
        raise cells.fault(units & words, f". Write plain numbers, with no unit.{keep}")


def _decimal_mark(cells: _Cells, misfits: dict[str, np.ndarray], notation: Notation, habit: Habit) -> str:
    """`misfits` holds, for each mark, the values that cannot be read with it."""
    possible = [mark for mark, misfit in misfits.items() if not misfit.any()]
    if not possible or (habit.mark and habit.mark not in possible):
        rarer = misfits[habit.mark] if habit.mark else min(misfits.values(), key=np.count_nonzero)
        raise cells.fault(rarer, ", but other rows use the other decimal mark. Use one mark throughout.")
    if len(possible) == 1:
        habit.mark = possible[0]
    if mark := habit.mark or notation.decimal:
        return mark
    if (unclear := cells.matching("," if notation.point_is_usual else "[0-9][.,]")).any():
        mend = "Set the `decimal` option to '.' or ','."
        raise cells.fault(unclear, f", which may show decimals or thousands. {mend}")
    return "."


def _numbers(cells: _Cells, mark: str) -> Column:
    noise = [*_SPACERS, *"$€£¥", "," if mark == "." else "."]
    plain = cells.values.str.replace_many([mark, "\u2212", *noise], [".", "-", *[""] * len(noise)])
    real, whole = plain.cast(pl.Float64, strict=False), plain.cast(pl.Int64, strict=False)
    return cells.spread(whole if whole.null_count() == real.null_count() else real)


def _categories(cells: _Cells, habit: Habit | None) -> Factor:
    """Levels as typed, but for padding. With a `habit`, spellings of one word are one level."""
    # An accent typed as a mark of its own must not make a second level.
    names = cells.values.str.normalize("NFC").to_list()
    levels = sorted(set(names).difference(MISSING))
    factor = Factor(cells.codes, tuple(names)).renamed(names, levels)
    if not habit or not (usual := usual_spellings(factor, levels, habit.spellings)):
        return factor
    odd = next(iter(usual))
    message = f"has levels that differ only in case or width: {odd!r} was read as {usual[odd]!r}."
    warnings.warn(ColumnWarning(f"{cells.subject} {message}"), stacklevel=2)
    names = [usual.get(level, level) for level in levels]
    # Which spelling happens to be commonest must not decide which level comes first.
    return factor.renamed(names, sorted(dict.fromkeys(names), key=_word))


def _word(name: str) -> str:
    return (name if name.isascii() else name.translate(_NARROW)).casefold()


def usual_spellings(raw: Factor, names: list[str], earlier: dict[str, str]) -> dict[str, str]:
    """Map "Yes" to a commoner "yes", or to the one in `earlier`. Codes such as AA, Aa and aa stay apart."""
    groups = spellings(raw, names, _word)
    usual: dict[str, str] = {}
    initials = {*groups, *earlier} in ({"y", "n"}, {"t", "f"}, {"m", "f"})
    for word, group in groups.items():
        first = earlier.get(word, group[0])
        if others := [name for name in group if name != first]:
            wordlike = all(s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in (first, *others))
            if not (initials or word in ("no", "ja", "si", "ok") or (wordlike and len(set(word)) > 2)):
                continue
            usual |= dict.fromkeys(others, first)
        if others or len(earlier) < _REMEMBERED:
            earlier[word] = first
    return usual

"""What a column of typed cells means: numbers, truth values or categories."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from logitkit.errors import ColumnWarning, DataError
from logitkit.tables.factor import Column, Factor
from logitkit.tables.polars_frames import polars_column

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
# Among words these may be real answers, but among numbers they cannot be.
NO_NUMBER = [*MISSING, "na", "n.a.", "NAN", "None", "none", "Null", ".", "?", "-", "--", "\u2013", "\u2014"]

_SPACERS = " '\u00a0\u202f\u2019"
_MONEY = r"\s?[$€£¥]\s?"
_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})([T ]\d.*)?$"
)
_WITH_UNIT = r"^[-+(]?[0-9][0-9., ]*(%|\)| ?[A-Za-z]{1,3})?$"
_REMEMBERED = 10**5  # Spellings kept from block to block, so that identifiers do not fill the memory.
_SAMPLED = 5000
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


def read_cells(
    cells: pl.Series,
    subject: str,
    place: Callable[[int], str],
    notation: Notation,
    as_text: bool,
    habit: Habit,
) -> Column:
    """Read a column of text, and refuse one that is nearly numbers."""
    if as_text:
        return _categories(cells, subject, None)
    if habit.kind == "categories":
        return _categories(cells.cast(pl.String), subject, habit)
    if cells.dtype != pl.String and habit.kind != "truth values":
        habit.kind = "numbers" if cells.count() else habit.kind
        return polars_column(cells, subject)
    cells = cells.cast(pl.String)

    def fault(where: pl.Series, problem: str) -> DataError:
        row = int(cells.str.strip_chars().is_in(where.implode()).arg_true()[0])
        return DataError(f"{subject} holds {cells[row].strip()[:60]!r} in {place(row)}{problem}")

    typed, coded = _distinct(cells)
    distinct = typed.str.strip_chars().unique()
    distinct = distinct.filter(~distinct.is_in(NO_NUMBER))
    fits = {mark: distinct.str.contains(pattern) for mark, pattern in _NUMBER.items()}
    numeric = fits["."] | fits[","]
    is_truth = distinct.str.to_lowercase().is_in(["true", "false"])
    if habit.kind == "truth values" and not is_truth.all():
        raise fault(distinct.filter(~is_truth), " among truth values. Correct it, or leave the cell empty.")
    if numeric.all():
        habit.kind = "numbers" if len(distinct) else habit.kind
        return _numbers(cells, _decimal_mark(distinct, fits, notation, fault, habit), subject)

    def held(values: pl.Series) -> pl.Series:
        stripped = cells.str.strip_chars()
        return stripped.filter(stripped.is_in(values.implode()))

    def most(chosen: pl.Series) -> bool:
        return chosen.any() and 2 * len(held(distinct.filter(chosen))) >= len(held(distinct))

    keep = " If the column holds categories, name it in the `text` option."
    words = distinct.filter(~numeric)
    if habit.kind == "numbers" or most(numeric) or numeric.sum() > max(_FEW, len(words)):
        # Grades such as 1, 2, 3+ are few and recur; a slip of the finger does not.
        graded = (
            len(distinct) <= _FEW and words.str.contains("[0-9]").all() and held(words).is_duplicated().all()
        )
        if not graded or habit.kind == "numbers":
            raise fault(words, " among numbers. Correct it, or leave the cell empty if it is missing." + keep)
    if most(dates := distinct.str.contains(_DATE)):
        raise fault(
            distinct.filter(dates), ", a date. Turn dates into numbers, or leave the column out." + keep
        )
    if len(distinct) > _FEW and most(units := distinct.str.contains(_WITH_UNIT)):
        raise fault(distinct.filter(units & ~numeric), ". Write plain numbers, with no unit." + keep)
    if is_truth.all():
        habit.kind = "truth values"
        truth = (
            cells.str.strip_chars()
            .str.to_lowercase()
            .replace_strict({"true": True, "false": False}, default=None)
        )
        return polars_column(truth, subject)
    habit.kind = "categories"
    return _categories(cells.cast(pl.Enum(typed)) if coded is None else coded, subject, habit)


def _distinct(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The distinct cells in order. Where a sample holds them all, the proof of it is the coded column."""
    if len(cells) > 10 * _SAMPLED:
        typed = cells.gather_every(len(cells) // _SAMPLED).drop_nulls()
        if 0 < len(typed := typed.unique().sort()) < _SAMPLED // 20:
            # As a query, the work is shared among threads.
            query = cells.to_frame().lazy().select(pl.all().cast(pl.Enum(typed), strict=False))
            coded = query.collect(engine="streaming").to_series()
            if coded.null_count() == cells.null_count():
                return typed, coded
    return cells.unique().drop_nulls().sort(), None


def _decimal_mark(
    distinct: pl.Series,
    fits: dict[str, pl.Series],
    notation: Notation,
    fault: Callable[[pl.Series, str], DataError],
    habit: Habit,
) -> str:
    possible = [mark for mark, fit in fits.items() if fit.all()]
    if not possible or (habit.mark and habit.mark not in possible):
        rarer = distinct.filter(~(fits[habit.mark] if habit.mark else max(fits.values(), key=pl.Series.sum)))
        raise fault(rarer, ", but other rows use the other decimal mark. Use one mark throughout.")
    if len(possible) == 1:
        habit.mark = possible[0]
    if habit.mark:
        return habit.mark
    if notation.decimal:
        return notation.decimal
    unclear = distinct.filter(distinct.str.contains("," if notation.point_is_usual else "[.,]"))
    if len(unclear):
        raise fault(
            unclear, ", which may show decimals or thousands. Set the `decimal` option to '.' or ','."
        )
    return "."


def _numbers(cells: pl.Series, mark: str, subject: str) -> Column:
    noise = [*_SPACERS, *"$€£¥", "," if mark == "." else "."]
    plain = cells.str.strip_chars().str.replace_many([mark, "\u2212", *noise], [".", "-", *[""] * len(noise)])
    real, whole = plain.cast(pl.Float64, strict=False), plain.cast(pl.Int64, strict=False)
    return polars_column(whole if whole.null_count() == real.null_count() else real, subject)


def _categories(cells: pl.Series, subject: str, habit: Habit | None) -> Factor:
    """Levels as typed, but for padding. With a `habit`, spellings of one word are one level."""
    raw = polars_column(cells, subject)
    assert isinstance(raw, Factor)
    names = [level.strip() for level in raw.levels]
    levels = sorted(set(names).difference(MISSING))
    if habit and (spelling := usual_spellings(raw, names, levels, habit.spellings)):
        odd = next(iter(spelling))
        message = f"{subject} has levels that differ only in case: {odd!r} was read as {spelling[odd]!r}."
        warnings.warn(ColumnWarning(message), stacklevel=2)
        names = [spelling.get(name, name) for name in names]
        # Which spelling happens to be commonest must not decide which level comes first.
        levels = sorted({spelling.get(level, level) for level in levels}, key=str.casefold)
    if tuple(levels) == raw.levels:
        return raw
    code_of = {level: code for code, level in enumerate(levels)}
    new = np.array([*(code_of.get(name, -1) for name in names), -1], raw.codes.dtype)
    return Factor(new[raw.codes], tuple(levels))


def usual_spellings(
    raw: Factor, names: list[str], levels: list[str], earlier: dict[str, str]
) -> dict[str, str]:
    """Map "Yes" to a commoner "yes". Codes such as the genotypes AA, Aa and aa stay apart."""
    groups = defaultdict(list)
    for level in levels:
        groups[level.casefold()].append(level)
    for word, spellings in groups.items():
        if earlier.get(word, spellings[0]) not in spellings:
            spellings.append(earlier[word])
        elif len(spellings) == 1 and len(earlier) < _REMEMBERED:
            earlier[word] = spellings[0]
    if all(len(spellings) == 1 for spellings in groups.values()):
        return {}
    rows: dict[str, int] = defaultdict(int)
    for name, count in zip(names, np.bincount(raw.codes[raw.codes >= 0]), strict=True):
        rows[name] += count
    initials = {*groups, *earlier} in ({"y", "n"}, {"t", "f"}, {"m", "f"})
    usual = {}
    for word, spellings in groups.items():
        wordlike = all(s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in spellings)
        if initials or word in ("no", "ja", "si", "ok") or (wordlike and len(set(word)) > 2):
            commonest = earlier.setdefault(word, max(spellings, key=rows.__getitem__))
            usual.update({other: commonest for other in spellings if other != commonest})
    return usual

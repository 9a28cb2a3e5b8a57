"""Options typed as NAME=VALUE, and the penalty."""

from collections.abc import Callable
from typing import TypeVar

from logitkit.errors import OptionError

T = TypeVar("T")


def named(
    flag: str,
    pairs: list[str],
    form: str,
    convert: Callable[[str], T],
    split: Callable[[str, str], tuple[str, str, str]] = str.rpartition,
) -> dict[str, T]:
    """By default the last `=` splits a pair, since a term such as `bs(age, df=4)` holds one too."""
    values = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in split(pair, "="))
        if name in values:
            raise OptionError(f"{flag} names {name!r} twice. Give it one value.")
        try:
            if not (name and text):
                raise ValueError
            values[name] = convert(text)
        except ValueError:
            raise OptionError(f"{flag} takes {form}, not {pair!r}.") from None
    return values


def typed_factors(pairs: list[str]) -> dict[str, float]:
    return named("--penalty-factors", pairs, "NAME=NUMBER, such as age=0", float)


def typed_bounds(pairs: list[str]) -> dict[str, tuple[float | None, float | None]]:
    return named("--bounds", pairs, "NAME=LOW:HIGH, such as debt=0: or age=-1:1", _interval)


def typed_penalty(text: str | None) -> float | str | None:
    """A number if it spells one. `logitkit.fit` judges the rest."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _interval(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high

"""Turn an outcome's values into classes, the baseline first."""

from collections.abc import Callable
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.formula.levels import find, first_row, listing, with_baseline
from logitkit.tables.factor import Factor, spellings

# Up to this many whole numbers or texts are believed to be classes, however they are spread.
FEW_CLASSES = 20
_NO_AND_YES = {("no", "yes"), ("n", "y"), ("false", "true")}


def tidy_labels(labels: Factor) -> Factor:
    """Make one label of texts that differ only by case or padding, and a missing value of blank text."""
    levels = labels.levels
    if not all(isinstance(level, str) for level in levels):
        return labels
    names = [level.strip() for level in levels]
    usual = {word: group[0] for word, group in spellings(labels, names, str.casefold).items()}
    words = [word for word in usual if word]
    if list(levels) == sorted(levels):  # not a categorical type's own order
        # By code point "Yes" sorts before "no", which would make "no" the event.
        words.sort(key=None if len(words) == 2 else usual.__getitem__)
    elif tuple(words[::-1]) in _NO_AND_YES:  # a category's order often just follows the first row
        words.reverse()
    return labels.renamed([usual[name.casefold()] for name in names], [usual[word] for word in words])


def check_classes(labels: Factor, name: str, place: Callable[[int], str], declared: bool) -> None:
    """Refuse one class, and a measurement or an identifier unless it is `declared` to be classes."""
    levels = labels.levels
    if len(levels) < 2:
        raise DataError(
            f"The outcome {name!r} has only one class, {listing(levels)}, in the {len(labels):,} rows used. "
            "A model needs rows of at least two."
        )
    if np.inf in levels or -np.inf in levels:
        row, _ = first_row(labels, [i for i, level in enumerate(levels) if level in (np.inf, -np.inf)])
        raise DataError(f"The outcome {name!r} holds infinity in {place(row)}. Correct it or leave it out.")
    if declared or len(levels) == 2:
        return
    odd = [i for i, level in enumerate(levels) if isinstance(level, float) and not level.is_integer()]
    if not odd and len(levels) > FEW_CLASSES:
        if any(isinstance(level, str) for level in levels):
            is_measure = 2 * len(levels) > len(labels)
        else:
            lone = int(np.count_nonzero(np.bincount(labels.codes) == 1))
            is_measure = max(levels) - min(levels) >= 2 * len(levels) or 20 * lone > len(levels)
        odd = list(range(len(levels))) if is_measure else []
    if odd:
        row, value = first_row(labels, odd)
        raise DataError(
            f"The outcome {name!r} looks continuous or like an identifier, not like classes: it has "
            f"{len(levels):,} different values in {len(labels):,} rows, such as {value!r} in {place(row)}. "
            "Model a condition, as in `I(y > 0) ~ x`, or write `C(y) ~ x` if each value is a class."
        )


def order_classes(labels: Factor, name: str, event: Any, reference: Any) -> Factor:
    """Put the baseline first, so that of two classes the event is the second."""
    levels = labels.levels
    baseline = None if reference is None else find(reference, levels, "reference", name)
    if event is not None:
        position = find(event, levels, "event", name)
        if len(levels) > 2:
            raise OptionError(
                f"`event` needs two classes, but {name!r} has {len(levels)}: {listing(levels)}. Correct any "
                f"that is misspelt, choose a baseline with `reference`, or write `I(y == {event!r}) ~ x` "
                "to set one against the rest."
            )
        if baseline == position:
            raise OptionError(f"{event!r} cannot be both the `event` and the `reference`. Give only one.")
        baseline = 1 - position
    return with_baseline(labels, baseline) if baseline else labels

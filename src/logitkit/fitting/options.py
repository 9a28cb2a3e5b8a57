"""Refuse options of the wrong kind, and those that make no sense together."""

from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.fitting.sandwich import KINDS

_NO_ERRORS = "a penalised or bounded fit has no standard errors"
_FIRTH = "a sandwich around Firth's estimates is far too narrow where events are few"
_CLASHES = {
    ("robust", "cluster"): "clustered errors are already robust",
    ("firth", "robust"): _FIRTH,
    ("firth", "cluster"): _FIRTH,
    ("firth", "penalty"): "Firth's method is a penalty of its own",
    ("firth", "bounds"): "Firth's method takes no bounds",
    ("robust", "penalty"): _NO_ERRORS,
    ("robust", "bounds"): _NO_ERRORS,
    ("cluster", "penalty"): f"{_NO_ERRORS} (`groups` keeps rows in one fold)",
    ("cluster", "bounds"): _NO_ERRORS,
    ("trials", "event"): "with trials the outcome counts the events",
    ("order", "strata"): "a conditional fit has two classes",
    ("order", "event"): "the order says which classes are the higher",
    ("order", "trials"): "trials count two outcomes (`weights` can count rows)",
    ("strata", "trials"): "the exact likelihood needs one row for each subject",
    ("strata", "weights"): "the exact likelihood needs one row for each subject",
    ("strata", "robust"): "the rows of a stratum are not independent (`cluster` can name the strata)",
    **{
        (family, option): "ordinal and conditional fits are by plain maximum likelihood"
        for family in ("order", "strata")
        for option in ("penalty", "bounds", "firth")
    },
}


def flag(option: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"`{option}` must be True or False, not {value!r}.")
    return bool(value)


def kind_of_errors(robust: Any, cluster: Any) -> str | None:
    if robust is None or robust is False:
        return None if cluster is None else "cluster"
    if not (isinstance(robust, str) and robust.upper() in KINDS):
        raise OptionError(f"`robust` must be 'HC0', 'HC1', 'HC2' or 'HC3', not {robust!r}.")
    return robust.upper()


def check_together(**options: Any) -> None:
    """An option that is not in use is None."""
    for (one, other), reason in _CLASHES.items():
        if options.get(one) is not None and options.get(other) is not None:
            raise OptionError(f"`{one}` and `{other}` do not go together: {reason}. Leave one out.")


def check_two_classes(problem: Problem) -> None:
    if (
        len(problem.classes) > 2
        and not problem.ordered
        and (problem.firth or problem.rows.offset is not None)
    ):
        option = "firth" if problem.firth else "offset"
        raise OptionError(
            f"`{option}` needs two classes, but {problem.outcome!r} has {len(problem.classes)}. "
            "Leave it out, or model one class against the rest."
        )

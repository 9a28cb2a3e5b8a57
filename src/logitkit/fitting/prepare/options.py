"""What the caller chose. Options of the wrong kind, and those that make no sense together, are refused."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import OptionError

_SANDWICHES = ("HC0", "HC1", "HC2", "HC3")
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


class Choices(NamedTuple):
    """The options that decide the rows, the classes and the method."""

    event: Any = None
    reference: Mapping[str, Any] = {}
    weights: Any = None
    trials: Any = None
    offset: Any = None
    cluster: Any = None
    strata: Any = None
    groups: Any = None
    order: Any = None
    robust: Any = None
    firth: bool = False

    @property
    def columns(self) -> list[str]:
        """Those that the options name, which are no predictors unless the formula says so."""
        named = (self.weights, self.groups, self.trials, self.offset, self.cluster, self.strata)
        return [name for name in named if isinstance(name, str)]

    @property
    def errors(self) -> str | None:
        return self.robust or (None if self.cluster is None else "cluster")


def checked_choices(
    reference: Any,
    robust: Any = None,
    firth: Any = False,
    penalty: Any = None,
    bounds: Any = None,
    **others: Any,
) -> Choices:
    """`penalty` and `bounds` are here only to be checked against the rest."""
    if not isinstance(reference, Mapping | None):
        raise OptionError(
            f"`reference` must map columns to levels, such as {{'race': 2}}, not {reference!r}."
        )
    if robust is None or robust is False:
        robust = None
    elif isinstance(robust, str) and robust.upper() in _SANDWICHES:
        robust = robust.upper()
    else:
        raise OptionError(f"`robust` must be 'HC0', 'HC1', 'HC2' or 'HC3', not {robust!r}.")
    firth = flag("firth", firth)
    switches = {"robust": robust, "firth": firth, "penalty": penalty, "bounds": bounds}
    used = {name for name, on in switches.items() if on} | {
        name for name, x in others.items() if x is not None
    }
    for (one, other), reason in _CLASHES.items() if len(used) > 1 else ():
        if one in used and other in used:
            raise OptionError(f"`{one}` and `{other}` do not go together: {reason}. Leave one out.")
    baselines = {str(name): level for name, level in (reference or {}).items()}
    return Choices(reference=baselines, robust=robust, firth=firth, **others)


def flag(option: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"`{option}` must be True or False, not {value!r}.")
    return bool(value)

"""Results go to standard output, and warnings to standard error."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from logitkit.errors import LogitkitWarning

if TYPE_CHECKING:
    from logitkit import Model


@contextmanager
def reported_warnings() -> Iterator[list[str]]:
    """Print each warning once, as a plain sentence, and gather them in a list."""
    messages: list[str] = []

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in messages:
            messages.append(str(message))
            print(f"Warning: {message}", file=sys.stderr)

    with warnings.catch_warnings(action="always", category=LogitkitWarning):
        warnings.showwarning = show
        yield messages


def print_result(body: dict[str, Any] | str, messages: list[str]) -> None:
    """Print text as it is, and a dict as strict JSON that lists the warnings too."""
    if isinstance(body, dict):
        every = dict.fromkeys([*messages, *body.get("warnings", ())])
        body = json.dumps({**body, "warnings": list(every)}, indent=2, allow_nan=False)
    print(body)


def probability_names(model: "Model") -> list[str]:
    from logitkit.formula.levels import spell

    if len(model.classes) == 2:
        return ["probability"]
    return [f"probability_{spell(label)}" for label in model.classes]

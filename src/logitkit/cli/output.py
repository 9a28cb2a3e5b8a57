"""Results go to standard output, and warnings to standard error."""

import json
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from logitkit.errors import LogitkitWarning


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


def print_json(body: dict[str, Any]) -> None:
    print(json.dumps(_strict(body), indent=2, allow_nan=False))


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity. They become null, and strings that `float` and JavaScript's `Number` read."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value

"""Results go to standard output, and warnings to standard error."""

import json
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
    print(json.dumps(body, indent=2, allow_nan=False))

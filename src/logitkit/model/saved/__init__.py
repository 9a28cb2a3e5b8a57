"""The model file: versioned JSON, described in docs/model-file.md."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from logitkit.errors import DataError, OptionError
from logitkit.model.files import write_text
from logitkit.model.model import Model
from logitkit.model.saved.entries import Entry
from logitkit.model.saved.reading import read_model
from logitkit.model.saved.writing import FORMAT, VERSION, document, laid_out

__all__ = ["load", "save"]

MAX_BYTES = 2**30


def save(model: Model, path: str | Path, inputs: Iterable[str] = ()) -> None:
    """Write the file whole or not at all, never over one of `inputs`, and only if it would load again."""
    content = document(model)
    try:
        read_model(Entry(content))
    except DataError as error:
        raise DataError(f"The model cannot be saved: {error}") from None
    text = laid_out(content)
    if len(text.encode(errors="backslashreplace")) > MAX_BYTES:
        raise DataError("The model cannot be saved: it is over the limit of 1 GiB. Use fewer columns.")
    write_text(path, text, inputs)


def load(path: str | Path) -> Model:
    """Read a model that `save` wrote. Everything in the file is checked, and nothing in it is run."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"The model's path must be text or a Path, not {type(path).__name__}.")
    name = repr(os.fspath(path))
    content = _parsed(os.path.expanduser(path), name)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise DataError(f"{name} is not a logitkit model. Make one with `save` or `logitkit fit -o`.")
    if type(version := content.get("version")) is int and version > VERSION:
        raise DataError(
            f"{name} has format version {version}, which is newer than this release reads ({VERSION}). "
            "Upgrade logitkit."
        )
    try:
        return read_model(Entry(content))
    except DataError as error:
        raise DataError(f"The model file {name} is damaged: {error} Save the model again.") from None


def _parsed(path: str, name: str) -> Any:
    try:
        with open(path, "rb") as file:
            # A pipe has no size, so reading has a bound too.
            raw = None if os.path.getsize(path) > MAX_BYTES else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"Cannot read the model {name}: {error.strerror}. Check the path.") from None
    if raw is None or len(raw) > MAX_BYTES:
        raise DataError(f"{name} is over the limit of 1 GiB for a model file. Check that it is the model.")
    try:
        return json.loads(raw, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        cause = "it nests too deep" if isinstance(error, RecursionError) else error
        raise DataError(
            f"{name} is damaged or is not a model file: it is not valid JSON ({cause}). "
            "Give the file that `save` or `logitkit fit -o` wrote."
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return fields

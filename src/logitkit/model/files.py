"""Write a result whole or not at all, and never over its input."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from logitkit.errors import OptionError


def files_named(*inputs: Any) -> tuple[str, ...]:
    """The files behind those inputs that are paths or globs, in a form that outlasts a change of folder."""
    found: list[str] = []
    for name in inputs:
        if isinstance(name, str | os.PathLike):
            name = "/dev/stdin" if name == "-" else os.path.expanduser(name)
            found += [name] if os.path.exists(name) else glob.glob(name, recursive=True)
    return tuple(map(os.path.abspath, found))


def checked_target(path: Any, inputs: Iterable[str] = ()) -> Path:
    """Where `path` leads, if a file can go there."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"The path to write must be text or a Path, not {path!r}.")
    name, target = os.fspath(path), Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise OptionError(f"{name!r} is a folder or a device. Name a file to write.")
    if not target.parent.is_dir():
        raise OptionError(f"Cannot write {name!r}: its folder does not exist. Create it first.")
    for source in inputs:
        with suppress(OSError):  # one of the two does not exist
            if target.samefile(source):
                raise OptionError(f"{name!r} holds the input, which would be lost. Write to another file.")
    return target


def write_text(path: Any, text: str, inputs: Iterable[str] = ()) -> None:
    with drafted(path, inputs) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def drafted(path: Any, inputs: Iterable[str] = ()) -> Iterator[Path]:
    """A path beside the target, renamed at the end, so that a failure leaves any older file as it was."""
    target = checked_target(path, inputs)
    # In a folder of its own the draft gets ordinary permissions, which a temporary file would not.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".logitkit-") as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)

"""A progress bar for people who are watching, and only once the work proves long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE = 2.0  # seconds


@contextmanager
def progress(title: str, total: int | None, unit: str = "fit") -> Iterator[Callable[..., object] | None]:
    """Gives what to call after each unit of work, or with a count of them, if anything."""
    if not (sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, unit=unit, delay=PATIENCE, leave=False, file=sys.stderr) as bar:
        yield bar.update

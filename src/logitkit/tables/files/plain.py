"""Large files of plain ASCII, which Polars can parse where they lie, with no copy in memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

_LARGE = 2**22
_WINDOW = 2**18  # Stays in the processor's cache from one search to the next.
_NEED_CARE = (b"\0", b"\r", b'"', b"\x1a")


@dataclass(frozen=True)
class PlainFile:
    path: str
    head: bytes  # The first whole lines.
    may_hold_na: bool
    ends_line: bool

    @classmethod
    def of(cls, path: str) -> "PlainFile | None":
        """None for a small file, and for one with anything to decode, unquote or trim."""
        if not (os.path.isfile(path) and os.access(path, os.R_OK)) or os.path.getsize(path) < _LARGE:
            return None
        head, tail, may_hold_na = b"", b"", False
        for window in _windows(path, 0):
            if not window.isascii() or any(mark in window for mark in _NEED_CARE):
                return None
            head, tail = head or window, tail[-1:] + window[-2:]
            may_hold_na = may_hold_na or b"N" in window
        if tail.endswith(b"\n\n"):
            return None
        return cls(os.path.abspath(path), head[: head.rfind(b"\n") + 1], may_hold_na, tail.endswith(b"\n"))

    def count(self, byte: bytes, start: int) -> int:
        return sum(window.count(byte) for window in _windows(self.path, start))


def _windows(path: str, start: int) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        file.seek(start)
        while window := file.read(_WINDOW):
            yield window

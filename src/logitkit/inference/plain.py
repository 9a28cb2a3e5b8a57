"""Results as plain data and as aligned text."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np


def strict_json(value: Any) -> Any:
    """NaN is None, and infinities are "Infinity" and "-Infinity". Named tuples become dicts."""
    if isinstance(value, np.ndarray | np.generic):
        return strict_json(value.tolist())
    if hasattr(value, "_asdict"):
        return {name: strict_json(item) for name, item in value._asdict().items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if not isinstance(value, float) or math.isfinite(value):
        return value
    return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines with the first column to the left and the others to the right."""
    first, *widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        right = [" " * (width + 2 - _width(cell)) + cell for cell, width in zip(cells, widths, strict=True)]
        lines.append((name + " " * (first - _width(name)) + "".join(right)).rstrip())
    return lines


def some(items: Sequence[str], most: int = 10) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def _width(text: str) -> int:
    """Cells in a terminal: two for a Chinese character, none for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)

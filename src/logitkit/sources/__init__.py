"""Where rows live. A source has one job: map over its parts, and add the results in order."""

from logitkit.sources.base import Source
from logitkit.sources.memory import Memory
from logitkit.sources.rows import Rows

__all__ = ["Memory", "Rows", "Source"]

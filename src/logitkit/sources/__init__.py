"""Where rows live. A source has one job: map over its parts, and add the results in order."""

from logitkit.sources.base import Source
from logitkit.sources.cluster import Cluster
from logitkit.sources.memory import Memory
from logitkit.sources.rows import Rows
from logitkit.sources.stream import Stream

__all__ = ["Cluster", "Memory", "Rows", "Source", "Stream"]

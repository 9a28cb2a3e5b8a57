"""Rows too many for memory, read a block at a time on every pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.matrix import Matrix
from logitkit.sources.base import Source, add_up
from logitkit.sources.distant import Distant, Steps, run
from logitkit.sources.memory import Memory
from logitkit.sources.rows import Rows

T = TypeVar("T")
Progress = Callable[[str, int], AbstractContextManager[Callable[[], object] | None]]

_SKETCH_VALUES = 2**23


class Stream(Distant):
    """Each of `blocks` reads one part. As many are in memory at once as there are threads, or `at_once`."""

    def __init__(
        self,
        blocks: Sequence[Callable[[], Any]],
        progress: Progress | None = None,
        at_once: int | None = None,
    ) -> None:
        self.blocks, self.progress, self.at_once = blocks, progress, at_once
        self.passes: list[None] = []  # one entry for each, shared with derived sources
        self.sketch: _Sketch | None = None

    def describe(self, rows: int, layout: Matrix) -> Self:
        described = super().describe(rows, layout)
        share = min(_SKETCH_VALUES * 8 / layout.row_bytes / max(rows, 1), 1 / 8)
        described.sketch, described.steps = _Sketch(self.steps, share), ()
        return described

    def sum(self, function: Callable[[Any], tuple[Any, ...]]) -> Sequence[Any]:
        return add_up(self.each(function))

    def each(self, function: Callable[[Any], T]) -> Iterator[T]:
        self.passes.append(None)
        work, width = (
            partial(self._work, (*self.steps, function)),
            min(self.at_once or thread_count(), thread_count()),
        )
        title = f"Pass {len(self.passes)}"
        with self.progress(title, len(self.blocks)) if self.progress else nullcontext() as advance:
            for first in range(0, len(self.blocks), width):
                for result in parallel_map(work, range(first, min(first + width, len(self.blocks)))):
                    if advance:
                        advance()
                    if result is not None:
                        yield result

    def sample(self, function: Callable[[Rows], Rows]) -> Source:
        assert self.sketch is not None and self.passes, "the sketch is drawn on the first pass"
        parts = [run((*self.steps, function), part) for _, part in sorted(self.sketch.parts.items())]
        return Memory.of_parts(parts, self.layout)

    def _work(self, steps: Steps, block: int) -> Any:
        part = self.blocks[block]()
        return run(steps, self.sketch.note(block, part) if self.sketch else part)


class _Sketch:
    """Rows from across the data, kept as they go by, so that a sample costs no pass of its own."""

    def __init__(self, steps: Steps, share: float) -> None:
        self.steps, self.share = steps, share
        self.parts: dict[int, Rows] = {}

    def note(self, block: int, part: Any) -> Rows | None:
        rows = run(self.steps, part)
        if rows is not None and block not in self.parts:
            count = max(round(self.share * len(rows)), 1)
            chosen = np.sort(np.random.default_rng(block).choice(len(rows), count, replace=False))
            kept = rows.reweighted(chosen, np.full(count, len(rows) / count))
            # A view would keep the whole block alive.
            self.parts[block] = kept.changed(
                X=kept.X.columns(np.arange(kept.X.shape[1])) if kept.X.takes_views else kept.X
            )
        return rows

"""One pass that finds the rows, classes, levels and clusters of all the parts."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import DataError
from logitkit.fitting.prepare.problem import Usage
from logitkit.fitting.prepare.rows import Complete
from logitkit.formula import Formula, Frame
from logitkit.formula.evaluate import train
from logitkit.formula.learn import checked
from logitkit.formula.levels import spell
from logitkit.formula.outcome import tidy_labels
from logitkit.formula.syntax import Node
from logitkit.tables import Column, Factor, as_factor

_TELLING = 1000  # rows, with fewer of which any column may look like an identifier


class Seen(NamedTuple):
    """A variable in some rows: its levels' weights (None for numbers), their own order, and a row's place."""

    levels: Counter[Any] | None
    order: tuple[Any, ...] | None
    place: str


@dataclass
class Survey:
    usage: Usage
    variables: dict[str, Seen]
    labels: Counter[Any]
    clusters: np.ndarray | None  # their labels as sorted text, or as sorted numbers

    @classmethod
    def of_part(cls, formula: Formula, part: Complete) -> "Survey":
        frame, usage, cluster = part.frame, part.usage, part.per_row.cluster
        if not frame.rows:
            return cls(usage, {}, Counter(), None)
        assert formula.outcome
        variables, weights = {}, part.per_row.weights
        for label, node in formula.variables.items():
            values = train(label, node, frame, learning=False)[1]
            used = checked(label, node, values, frame, label in formula.swept and frame.rows >= _TELLING)
            variables[label] = _seen(node, used, frame, weights)
        labels = as_factor(train(*formula.outcome, frame, learning=False)[1])
        variables[""] = _seen(formula.outcome[1], labels, frame, weights)
        counts = Counter(dict(zip(labels.levels, np.bincount(labels.codes).tolist(), strict=True)))
        clusters = None if cluster is None else np.unique(cluster_labels(cluster)[0])
        return cls(usage, variables, counts, clusters)

    @classmethod
    def of_all(cls, parts: Iterable["Survey"]) -> "Survey":
        used = incomplete = weightless = 0
        gaps: Counter[str] = Counter()
        whole, pending = cls(Usage(0, 0, 0, {}), {}, Counter(), None), []
        for part in parts:
            used, incomplete, weightless = np.add((used, incomplete, weightless), part.usage[:3]).tolist()
            gaps.update(part.usage.missing)
            whole.labels.update(part.labels)
            for label, seen in part.variables.items():
                if label in whole.variables:
                    whole.variables[label] = _merged(label, whole.variables[label], seen)
                else:  # a copy, since later parts are added to it
                    whole.variables[label] = seen._replace(levels=seen.levels and seen.levels.copy())
            if part.clusters is not None:
                pending.append(part.clusters)
                if len({labels.dtype.kind for labels in pending}) > 1:
                    raise DataError("The `cluster` column holds numbers in some parts and text in others.")
                pending = [np.unique(np.concatenate(pending))] if len(pending) > 16 else pending
        whole.usage = Usage(used, incomplete, weightless, dict(gaps))
        whole.clusters = np.unique(np.concatenate(pending)) if pending else None
        return whole

    def levels(self, label: str) -> tuple[Any, ...] | None:
        """In the order that the whole column would give them. The outcome's label is empty."""
        levels, order, _ = self.variables[label]
        if levels is None:
            return None
        if order and levels.keys() <= set(order):
            return tuple(level for level in order if level in levels)
        texts = any(isinstance(level, str) for level in levels)
        return tuple(sorted({spell(level) for level in levels} if texts else levels))

    def weights(self, label: str, levels: tuple[Any, ...], key: Callable[[Any], str] = spell) -> np.ndarray:
        totals = dict.fromkeys(map(key, levels), 0.0)
        for level, weight in (self.variables[label].levels or {}).items():
            totals[key(level)] += weight
        return np.array(list(totals.values()))

    def classes(self) -> Factor:
        """The labels, tidied as in memory. Each has enough rows here to tell a rare spelling or class."""
        levels = self.levels("") or ()
        counts: Counter[str] = Counter()
        for label, count in self.labels.items():
            counts[spell(label)] += count
        scale = max(max(counts.values()) / 1e4, 1)
        repeats = [max(min(count, 3), round(count / scale)) for count in (counts[spell(k)] for k in levels)]
        return tidy_labels(Factor(np.repeat(np.arange(len(levels)), repeats), levels))


def cluster_labels(values: Column) -> tuple[np.ndarray, np.ndarray | slice]:
    """Labels that can be sorted and searched, and each row's place among them."""
    if not isinstance(values, Factor):
        return values.astype(np.float64) if np.abs(values).max() < 2**53 else values, slice(None)
    values = values.used()
    return np.array([spell(level) for level in values.levels]), values.codes


def _seen(node: Node, values: Column, frame: Frame, weights: Any) -> Seen:
    if not isinstance(values, Factor):
        return Seen(None, None, frame.place(0))
    named = node.args[0] if node.op == "C" else node
    whole = frame.columns[named.value] if named.op == "column" else None
    totals = Counter(dict(zip(values.levels, np.bincount(values.codes, weights).tolist(), strict=True)))
    return Seen(totals, whole.levels if isinstance(whole, Factor) else None, frame.place(0))


def _merged(label: str, one: Seen, other: Seen) -> Seen:
    if one.levels is None or other.levels is None:
        if one.levels is not other.levels:
            number, text = (one, other) if one.levels is None else (other, one)
            raise DataError(
                f"Column {label!r} holds numbers in {number.place}, but text such as "
                f"{max(text.levels or (), key=str)!r} in the part from {text.place} on. "
                f"Correct it, or write C({label}) for categories."
            )
        return one
    one.levels.update(other.levels)
    return Seen(one.levels, one.order if one.order == other.order else None, one.place)

"""Conditional logit: which rows of a stratum are its cases, given how many are."""

from functools import partial, reduce
from typing import Any

import numpy as np

from logitkit.families.paired import Paired, Sums, Twin
from logitkit.kernels.conditional import add_strata
from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.matrix import from_array
from logitkit.matrix.base import ROUNDING
from logitkit.sources import Rows

_WORTH_A_THREAD = 5000  # steps of the recursion


def tally(y: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each stratum code, its rows and the fewer of its cases and its controls."""
    rows, cases = np.bincount(strata), np.bincount(strata, y).astype(np.intp)
    return rows, np.minimum(cases, rows - cases)


class Conditional(Paired):
    """`X` is a CSR array. Rows come in any order, and strata with one outcome only are left out."""

    def __init__(self, X: Any, y: np.ndarray, strata: np.ndarray, offset: np.ndarray | None) -> None:
        rows, fewer = tally(y, strata)
        flipped = np.bincount(strata, y) > fewer
        kept, informative = np.flatnonzero(fewer[strata]), fewer > 0
        key = 2 * strata.astype(np.intp) + ((y > 0) == flipped[strata])  # the rarer outcome first
        self.order = order = kept[np.argsort(key[kept], kind="stable")]
        self.X, self.y, self.codes = X[order], y[order], strata[order]
        self.offset = None if offset is None else offset[order]
        rows, fewer = rows[informative], fewer[informative]
        self.strata = np.column_stack([rows.cumsum() - rows, rows, fewer, 1 - 2 * flipped[informative]])
        self.start = np.zeros(X.shape[1])
        work = np.append(0, (rows * fewer).cumsum())
        threads = max(min(thread_count(), work[-1] // _WORTH_A_THREAD), 1)
        self.parts = np.split(self.strata, work.searchsorted(work[-1] * np.arange(1, threads) / threads))
        self.entries = self.X.indptr.astype(np.intp), self.X.indices.astype(np.uint32), self.X.data

    def sums(self, theta: np.ndarray, hessian: bool) -> Sums:
        parts = parallel_map(partial(self._sums, self._predictor(theta), hessian), self.parts)
        loss, gradient, square = (reduce(np.add, terms) for terms in zip(*parts, strict=True))
        return loss, gradient, square if hessian else None

    def scores(self, theta: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """A stratum lies within one group."""
        groups, scores = groups[self.order[self.strata[:, 0]]].astype(np.intp), np.zeros((count, len(theta)))
        strata, z = self.strata[groups >= 0], self._predictor(theta)
        add_strata(*self.entries, z, strata, groups[groups >= 0], scores, np.zeros((0, 0)))
        return scores

    def twin(self, guides: list[np.ndarray]) -> Twin:
        """Differences between each row and the closest rival in its stratum: all pairs would be quadratic."""
        count = len(self.y)
        pairs = np.unique(np.concatenate([self._closest_pairs(guide) for guide in guides]))
        case, control = np.divmod(np.resize(pairs, max(len(pairs), 2)), count)
        y = np.arange(len(case)) % 2  # a binary fit needs both outcomes
        left, right = np.where(y, case, control), np.where(y, control, case)
        differences = self.X[left] - self.X[right]
        differences = differences.multiply(abs(differences) > ROUNDING * abs(self.X[left])).tocsr()
        offset = None if self.offset is None else self.offset[left] - self.offset[right]

        def limit(certain: np.ndarray) -> tuple[Paired, int]:
            kept = np.union1d(case[~certain], control[~certain])
            codes = self.codes.astype(np.intp) + 1
            y = np.zeros_like(self.y)  # the other rows go to a stratum of their own with no case
            y[kept] = self.y[kept]
            codes[np.setdiff1d(np.arange(count), kept)] = 0
            rest = Conditional(self.X, y, codes, self.offset)
            rest.order = self.order[rest.order]
            return rest, count - len(kept)

        return Twin(Rows(from_array(differences), y, offset=offset), limit)

    def _closest_pairs(self, theta: np.ndarray) -> np.ndarray:
        """Each case with the top control, each control with the bottom case, as case x rows + control."""
        (first, rows, _, _), each, is_case = self.strata.T, np.arange(len(self.y)), self.y > 0
        ranked = np.lexsort((self._predictor(theta), is_case, self.codes))
        border = np.repeat(first + rows - np.add.reduceat(is_case, first, dtype=np.intp), rows)
        return np.where(is_case, each * len(each) + ranked[border - 1], ranked[border] * len(each) + each)

    def _predictor(self, theta: np.ndarray) -> np.ndarray:
        return self.X @ theta if self.offset is None else self.X @ theta + self.offset

    def _sums(self, z: np.ndarray, hessian: bool, strata: np.ndarray) -> tuple[Any, ...]:
        size = len(self.start)
        gradient, square = np.zeros((1, size)), np.zeros((size * hessian,) * 2)
        loss = add_strata(*self.entries, z, strata, np.zeros(len(strata), np.intp), gradient, square)
        return loss, gradient[0], square

"""LIBSVM files: on each line a label, then index:value for each feature that is not zero."""

import io
import re
from itertools import islice
from typing import Any

import numpy as np

from logitkit.errors import DataError
from logitkit.tables.factor import Column, factor_of_numbers
from logitkit.tables.table import Table

_MOST_FEATURES = 2**26
_OPENING = re.compile(
    rb"(?:[ \t]*(?:#[^\n]*|[-+.0-9]+)?[ \t\r]*\n){0,1000}"
    rb"[ \t]*[-+.,0-9]+(?:[ \t]+(?:qid|[0-9]+):[-+.0-9eE]+)+[ \t\r]*(?:#|\n|$)"
)


def is_libsvm(raw: bytes) -> bool:
    return _OPENING.match(raw) is not None


class SparseTable(Table):
    """Features x0, x1, ... and the label y. A fit with no formula takes `matrix`, which stays sparse."""

    has_header = False

    def __init__(self, files: list[tuple[str, bytes]]) -> None:
        from scipy import sparse

        self.files = files
        matrices, labels = zip(*(_parse(name, raw) for name, raw in files), strict=True)
        self._counts = [len(some) for some in labels]
        width = max(matrix.shape[1] for matrix in matrices)
        if width > _MOST_FEATURES:
            raise DataError(
                f"{files[0][0]} numbers a feature over {_MOST_FEATURES:,}. Renumber the features."
            )
        for matrix in matrices:
            matrix.resize(matrix.shape[0], width)
        whole = sparse.vstack(matrices, format="csr") if len(files) > 1 else matrices[0]
        # As in scikit-learn, indices count from 1 unless a 0 occurs.
        self.first_index = 0 if (whole.indices == 0).any() else 1
        self.matrix = whole[:, 1:] if self.first_index else whole
        self.labels = np.concatenate(labels)
        if (self.labels % 1 == 0).all():
            self.labels = self.labels.astype(np.int64)
        super().__init__([*(f"x{i}" for i in range(self.matrix.shape[1])), "y"], len(self.labels))

    def features(self, width: int, first_index: int | None) -> Any:
        """The matrix as a model has it, whose first feature had that index in training.

        A file says nothing of the features that are 0 in all its rows, which may be the first or the last.
        """
        matrix = self.matrix.copy()
        if first_index == 1 and self.first_index == 0:
            raise DataError(
                f"{self.files[0][0]} numbers its features from 0, but the training file did from 1."
            )
        if first_index == 0 and self.first_index == 1:
            matrix.resize(self.rows, matrix.shape[1] + 1)
            matrix.indices += 1
        matrix.resize(self.rows, width)
        return matrix

    def place(self, row: int) -> str:
        ends = np.cumsum(self._counts)
        file = int(np.searchsorted(ends, row, "right"))
        name, raw = self.files[file]
        lines = (i for i, line in enumerate(io.BytesIO(raw), 1) if line.partition(b"#")[0].strip())
        return f"line {next(islice(lines, int(row - ends[file] + self._counts[file]), None))} of {name}"

    def _convert(self, positions: list[int]) -> list[Column]:
        features = [i for i in positions if i < self.matrix.shape[1]]
        dense = dict(zip(features, self.matrix[:, features].toarray(order="F").T, strict=True))
        return [dense[i] if i in dense else factor_of_numbers(self.labels) for i in positions]


def _parse(name: str, raw: bytes) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO(raw), zero_based=True)
    except (ValueError, OverflowError) as error:
        reason = error
    # The parser names no line, so halve the lines until one is left.
    lines = raw.split(b"\n")
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            load_svmlight_file(io.BytesIO(b"\n".join(lines[low:middle])), zero_based=True)
            low = middle
        except (ValueError, OverflowError):
            high = middle
    raise DataError(
        f"Line {low + 1} of {name} is not LIBSVM ({reason}). "
        "Write one label, then index:value pairs in rising order."
    )

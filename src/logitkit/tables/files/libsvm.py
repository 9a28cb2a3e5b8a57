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
_LINE = b"\n-inf:0\n"  # a pair that stands for the start of a line
_SPACES = bytes.maketrans(b" \t\r", b"\n\n\n")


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


def _parse(name: str, raw: bytes) -> tuple[Any, np.ndarray]:
    try:
        return _rows(raw)
    except ValueError as error:
        reason = error
    # The error names no line, so halve the lines until one is left.
    lines = raw.split(b"\n")
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _rows(b"\n".join(lines[low:middle]))
            low = middle
        except ValueError:
            high = middle
    raise DataError(
        f"Line {low + 1} of {name} is not LIBSVM ({reason}). "
        "Write one label, then index:value pairs in rising order."
    )


def _rows(raw: bytes) -> tuple[Any, np.ndarray]:
    """With each word on a line of its own, the file is a CSV of two columns, which Polars reads fastest."""
    import polars as pl
    from scipy import sparse

    if b"#" in raw or b"qid" in raw:
        raw = re.sub(rb"#.*|qid:\S+", b"", raw)
    words = (_LINE[1:] + raw.replace(b"\n", _LINE)).translate(_SPACES)
    schema = {"index": pl.Float64, "value": pl.Float64}
    try:
        frame = pl.read_csv(words, has_header=False, separator=":", quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        raise ValueError("a word is neither a number nor index:value") from None
    frame = frame.drop_nulls("index")
    index, value, alone = (part.to_numpy() for part in (*frame, frame["value"].is_null()))
    starts = index == -np.inf
    if (~alone).sum() != words.count(b":") or (alone[1:] != (starts[:-1] & ~starts[1:])).any():
        raise ValueError("a label or half of a pair is missing, or out of place")
    pairs = ~(starts | alone)
    columns = index[pairs]
    if (columns != np.floor(columns)).any() or not 0 <= columns.min(initial=0) <= columns.max(
        initial=0
    ) < 2**62:
        raise ValueError("an index is not a whole number from 0 up")
    if (pairs[1:] & pairs[:-1] & (index[1:] <= index[:-1])).any():
        raise ValueError("its indices do not rise")
    edges = np.append(pairs.cumsum()[alone], len(columns))
    shape = len(edges) - 1, int(columns.max(initial=0)) + 1
    return sparse.csr_matrix((value[pairs], columns.astype(np.int64), edges), shape), index[alone]

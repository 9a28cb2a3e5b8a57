"""Dask arrays as an estimator's data, fitted where they lie."""

from collections import Counter
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError
from logitkit.estimators.features import Features
from logitkit.estimators.labels import class_factors, encode_labels
from logitkit.matrix import Matrix, from_array
from logitkit.sources import Cluster, Rows, Source
from logitkit.tables import as_factor
from logitkit.tables.columns import is_instance

Chunk = tuple[Any, np.ndarray, np.ndarray | None]


def read_chunked(X: Any, y: Any, weights: Any, class_weight: Any) -> tuple[Features, np.ndarray, Source]:
    import dask

    names = None
    if is_instance(X, "dask.dataframe", "DataFrame"):
        if texts := [name for name, kind in X.dtypes.items() if kind.kind not in "biuf"]:
            raise DataError(f"Column {texts[0]!r} of a Dask frame is not numeric. Use lk.fit with a formula.")
        names = list(X.columns) if isinstance(X.columns[0], str) else None
        X = X.astype(np.float64).to_dask_array()
    if X.ndim != 2:
        raise DataError(f"X must have 2 dimensions (rows, columns), but has {X.ndim}.")
    X = X if X.numblocks[1] == 1 else X.rechunk({1: -1})
    parts = zip(
        X.to_delayed().ravel(), _aligned(y, X, "y"), _aligned(weights, X, "sample_weight"), strict=True
    )
    chunks = Cluster([dask.delayed(_chunk)(*part) for part in parts]).kept()
    if not (surveys := chunks.map(_survey)):
        raise DataError("X has no rows.")
    sizes, layouts, chunk_totals = zip(*surveys, strict=True)
    totals: Counter[Any] = Counter()
    for each in chunk_totals:
        totals.update(each)
    labels = sorted(totals)
    dtype = object if isinstance(labels[0], str) else getattr(y, "dtype", None)
    classes, _ = encode_labels(np.array(labels, dtype), len(labels), "LogisticRegression")
    factors = None
    if class_weight is not None:
        factors = class_factors(class_weight, classes, np.array([totals[label] for label in labels]))
    source = chunks.derive(partial(_rows, classes, factors)).describe(sum(sizes), layouts[0])
    return Features(X.shape[1], names, {}), classes, source


def by_chunk(model: Any, method: str, X: Any) -> Any:
    """A lazy Dask array of what the method gives for each chunk of rows."""
    score = getattr(copy(model), method)  # a later fit must not change it
    if hasattr(X, "to_dask_array"):
        return X.map_partitions(score, meta=score(X._meta_nonempty)[:0])
    X, empty = X.rechunk({1: -1}), score(np.zeros((1, X.shape[1])))[:0]
    if empty.ndim == 1:
        return X.map_blocks(score, drop_axis=1, meta=empty)
    return X.map_blocks(score, chunks=(X.chunks[0], empty.shape[1:]), meta=empty)


def _aligned(values: Any, X: Any, name: str) -> Any:
    """The values' delayed chunks, one for each of X's."""
    import dask.array as da

    if values is None:
        return [None] * X.numblocks[0]
    values = values.to_dask_array() if hasattr(values, "to_dask_array") else da.asarray(values)
    known = not np.isnan(X.shape[0] + values.shape[0])
    matches = X.shape[0] == values.shape[0] if known else X.numblocks[0] == values.numblocks[0]
    if values.ndim != 1 or not matches:
        raise DataError(
            f"{name} must hold one value for each row of X, in as many chunks if their sizes are unknown."
        )
    return (values.rechunk(X.chunks[:1]) if known else values).to_delayed()


def _chunk(X: Any, y: Any, weights: Any) -> Chunk | None:
    if y is None or X.shape[0] != len(y):
        raise DataError("X and y must have the same number of rows in each chunk.")
    if weights is not None:
        weights = checked_weights(weights, len(y)) if np.any(weights) else np.zeros(len(y))
    return (from_array(X), np.asarray(y), weights) if len(y) else None


def _survey(chunk: Chunk) -> tuple[int, Matrix, dict[Any, float]]:
    """The rows, a made-up row that is stored as they are, and each label's weight."""
    X, y, weights = chunk
    labels = as_factor(y)
    if labels.codes.min() < 0:
        raise DataError("Input y contains NaN. Drop the rows whose label is missing.")
    totals = np.bincount(labels.codes, weights).tolist()
    return len(y), from_array(np.zeros((1, X.shape[1]))), dict(zip(labels.levels, totals, strict=True))


def _rows(classes: np.ndarray, factors: np.ndarray | None, chunk: Chunk) -> Rows:
    X, y, weights = chunk
    labels = as_factor(y)
    codes = classes.searchsorted(labels.levels).astype(np.min_scalar_type(len(classes)))[labels.codes]
    if factors is not None:
        weights = factors[codes] if weights is None else factors[codes] * weights
    return Rows(X, codes, weights)

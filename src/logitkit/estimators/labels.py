"""An estimator's y and weights."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from logitkit.engine import checked_weights
from logitkit.errors import DataError, OptionError
from logitkit.matrix import is_sparse
from logitkit.tables import as_factor


def encode_labels(y: Any, rows: int, owner: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise DataError(f"{owner} requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise DataError("y is sparse. Pass it as a dense array with one label for each row.")
    labels = y if len(getattr(y, "shape", ())) == 1 else np.asarray(y)
    if len(labels.shape) == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        labels = labels.ravel()
    if len(labels.shape) != 1:
        raise DataError(f"y should be a 1d array with one label for each row, but has shape {labels.shape}.")
    if len(labels) != rows:
        raise DataError(
            f"Found input variables with inconsistent numbers of samples: "
            f"X has {rows} rows but y has {len(labels)}."
        )
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "c":
        raise DataError("Complex data not supported: y must hold class labels.")
    factor = as_factor(labels)
    codes, levels = factor.codes, factor.levels
    if codes.min() < 0:
        raise DataError(f"Input y contains NaN: the label of row {codes.argmin()} is missing. Drop that row.")
    if isinstance(levels[0], float) and not all(level.is_integer() for level in levels):
        if np.isinf(levels).any():
            raise DataError("Input y contains infinity. Labels must be classes.")
        raise DataError("Unknown label type: y is continuous, but must be classes. Group its values first.")
    if len(levels) < 2:
        raise DataError(f"A fit needs at least 2 classes, but y has only one class: {levels[0]!r}.")
    dtype = getattr(labels, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = object if isinstance(levels[0], str) else None
    classes = np.array(levels, dtype)
    if list(levels) == sorted(levels):
        return classes, codes
    order = classes.argsort()  # a categorical type has an order of its own
    return classes[order], order.argsort()[codes]


def row_weights(
    sample_weight: Any, class_weight: Any, classes: np.ndarray, codes: np.ndarray
) -> np.ndarray | None:
    weights = None if sample_weight is None else checked_weights(sample_weight, len(codes))
    if class_weight is None:
        return weights
    factors = class_factors(class_weight, classes, np.bincount(codes, weights, len(classes)))
    return factors[codes] if weights is None else factors[codes] * weights


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What each class's weights are multiplied by. `totals` holds their sums."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.asarray(totals.sum() / len(classes) / np.where(totals > 0, totals, 1))
    if not isinstance(class_weight, Mapping):
        raise OptionError(f"class_weight must be a dict by label, 'balanced' or None, not {class_weight!r}.")
    unweighted = [label for label in classes.tolist() if label not in class_weight]
    if unweighted and len(classes) - len(unweighted) != len(class_weight):
        raise OptionError(
            f"The classes, {unweighted}, are not in class_weight, and some of its keys are no class."
        )
    factors = np.array([class_weight.get(label, 1.0) for label in classes.tolist()], np.float64)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise OptionError(f"Class weights must be finite and not negative, not {class_weight}.")
    return factors

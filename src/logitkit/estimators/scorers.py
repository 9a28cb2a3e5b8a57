"""Score a fold's fits with one of scikit-learn's scorers."""

import copy
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _check_method_params

from logitkit.errors import OptionError


def named_scorer(scoring: Any) -> Any:
    if not (callable(scoring) or scoring in get_scorer_names()):
        raise OptionError(
            f"scoring must be a callable or one of sklearn.metrics.get_scorer_names(), not {scoring!r}."
        )
    return get_scorer(scoring)


class HeldOut:
    """Gives a scorer the held-out rows in the form in which the user passed them."""

    def __init__(
        self, scorer: Any, X: Any, labels: np.ndarray, classes: np.ndarray, params: Mapping[str, Any]
    ) -> None:
        self.scorer = _knowing(classes, scorer)
        (self.X,), self.labels, self.params = indexable(X), labels, params

    def scores(self, models: Iterable[Any], rows: np.ndarray) -> list[float]:
        X, params = _safe_indexing(self.X, rows), _check_method_params(self.X, self.params, rows)
        return [self.scorer(model, X, self.labels[rows], **params) for model in models]


def _knowing(classes: np.ndarray, scorer: Any) -> Any:
    """A metric that takes `labels` is told them all, since a fold may lack some."""
    if not hasattr(scorer, "_score_func"):
        return scorer
    takes = inspect.signature(scorer._score_func).parameters
    if "labels" not in takes:
        return scorer
    known = {"labels": classes}
    if len(classes) == 2 and "pos_label" in takes:
        known["pos_label"] = classes[1]
    scorer = copy.copy(scorer)
    scorer._kwargs = known | scorer._kwargs
    return scorer

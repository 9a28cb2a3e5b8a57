"""What the estimators share: reading their input, and predicting."""

import warnings
from typing import Any

import numpy as np
from scipy.special import log_expit, log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model._base import SparseCoefMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from logitkit.engine import Solution, linear_predictor, probabilities
from logitkit.engine.solution import collinearity_warning
from logitkit.errors import CollinearityWarning, DataError
from logitkit.estimators.features import Features
from logitkit.estimators.labels import encode_labels, row_weights
from logitkit.matrix import is_sparse
from logitkit.sources import Rows


class LinearClassifier(ClassifierMixin, SparseCoefMixin, BaseEstimator):
    class_weight: Any
    fit_intercept: bool

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`, or with more than two classes a score for each."""
        if "coef_" not in self.__dict__:
            check_is_fitted(self)
        slopes = self.coef_.toarray() if is_sparse(self.coef_) else np.asarray(self.coef_)
        features = self.__dict__.get("_features") or Features(slopes.shape[1], None, {})
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            self._check_names(X, features)
        matrix = features.encode(X, type(self).__name__)
        coef = np.empty((slopes.shape[1] + 1, len(slopes)))
        coef[0], coef[1:] = self.intercept_, slopes.T
        if features.levels:
            coef = np.insert(coef, [span.stop + 1 for span in features.spans()], self._unseen, axis=0)
        with np.errstate(invalid="ignore"):
            z = linear_predictor(matrix, coef[:, 0] if len(slopes) == 1 else coef)
            if not np.isfinite(z.sum()) and (fault := matrix.non_finite()):
                row, _, value = fault
                kind = "NaN" if np.isnan(value) else "infinity"
                raise DataError(
                    f"X holds {kind} at row {row} (counting from 0). Drop that row, or fill it in."
                )
        return z

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        z = self.decision_function(X)
        return (
            probabilities(z)
            if z.ndim == 2
            else probabilities(np.multiply.outer(z, (-1, 1)).ravel()).reshape(-1, 2)
        )

    def predict_log_proba(self, X: Any) -> np.ndarray:
        z = self.decision_function(X)
        return log_softmax(z, axis=1) if z.ndim == 2 else log_expit(np.multiply.outer(z, (-1, 1)))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        z = self.decision_function(X)
        return np.asarray(self.classes_)[z.argmax(axis=1) if z.ndim == 2 else (z > 0).view(np.uint8)]

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[Features, np.ndarray, Rows]:
        features, matrix = Features.learn(X)
        for size, what in zip(matrix.shape, ("sample(s)", "feature(s)"), strict=True):
            if not size:
                raise DataError(
                    f"X has no {'rows' if what == 'sample(s)' else 'columns'}: "
                    f"0 {what} (shape={matrix.shape}) while a minimum of 1 is required."
                )
        classes, codes = encode_labels(y, matrix.shape[0], type(self).__name__)
        return (
            features,
            classes,
            Rows(matrix, codes, row_weights(sample_weight, self.class_weight, classes, codes)),
        )

    def _adopt(self, features: Features, classes: np.ndarray, solution: Solution, penalised: bool) -> None:
        """Set the fitted attributes, all at once, so that a failed fit leaves the last one whole."""
        coef = solution.coef.reshape(len(solution.coef), -1)
        if len(classes) > 2 and not penalised:
            coef = coef - coef.mean(axis=1, keepdims=True)
        self._features, self.classes_, self.n_features_in_ = features, classes, features.width
        self.intercept_, self.coef_ = coef[0].copy(), coef[1:].T.copy()
        # A penalty pulls a level with no rows to zero. Without one, zero is just the baseline level.
        self._unseen = [
            np.median(coef[1:][span], axis=0) if not penalised else 0 * coef[0] for span in features.spans()
        ]
        if features.columns is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(features.columns, object)
        for warning in solution.warnings:
            if isinstance(warning, CollinearityWarning) and features.levels:
                # Every category has a level too many, and may have some with no rows. Neither is a fault.
                aliased = solution.aliased.copy()
                for span in features.spans():
                    aliased[1:][span] = False
                if not aliased.any():
                    continue
                warning = collinearity_warning(features, aliased)
            warnings.warn(warning, stacklevel=3)

    def _check_names(self, X: Any, features: Features) -> None:
        names = X.column_names if hasattr(X, "num_rows") else getattr(X, "columns", None)
        if names is None and isinstance(X, dict):
            if list(X) != features.columns:
                raise DataError(f"X must have the columns {features.columns}, in that order.")
        elif names is None or list(names) != features.columns:
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)  # for its messages

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

"""What the estimators share: reading their input, and predicting."""

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_expit, log_softmax
from sklearn import exceptions, get_config, linear_model
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import validate_data

from logitkit import errors
from logitkit.engine import Solution, linear_predictor, probabilities
from logitkit.engine.solution import collinearity_warning
from logitkit.errors import CollinearityWarning, DataError, OptionError
from logitkit.estimators.chunked import by_chunk
from logitkit.estimators.features import Features
from logitkit.estimators.labels import encode_labels
from logitkit.matrix import is_sparse
from logitkit.sources import Rows
from logitkit.tables.columns import is_dask

if TYPE_CHECKING:
    from logitkit.model import Model

_FEW = 2**15  # values of X, up to which a plain product is quicker than setting up the engine's


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):
    """Caught by a filter for either library's warning."""


class LinearClassifier(linear_model.LogisticRegression):
    """Predictions read the public attributes afresh, since programs set and edit those by hand."""

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`, or with more than two classes a score for each."""
        if is_dask(X):
            return by_chunk(self, "decision_function", X)
        fitted, slopes = self.__dict__, self._slopes()
        if "feature_names_in_" in fitted or hasattr(X, "columns"):
            self._check_names(X)
        with np.errstate(invalid="ignore", over="ignore"):
            z = None if "_features" in fitted else _few_scores(X, slopes, self.intercept_)
            return self._scores(X, slopes) if z is None else z

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        if is_dask(X):
            return by_chunk(self, "predict_proba", X)
        z = self.decision_function(X)
        return probabilities(z) if z.ndim == 2 else probabilities(_both_ways(z).ravel()).reshape(-1, 2)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of each class's probability, finite however small that is."""
        if is_dask(X):
            return by_chunk(self, "predict_log_proba", X)
        z = self.decision_function(X)
        return log_softmax(z, axis=1) if z.ndim == 2 else log_expit(_both_ways(z))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        if is_dask(X):
            return by_chunk(self, "predict", X)
        z = self.decision_function(X)
        return np.asarray(self.classes_).take(z.argmax(axis=1) if z.ndim == 2 else z > 0)

    @property
    def coef_names_(self) -> np.ndarray:
        """A name for each column of `coef_`, such as `age`, `home[rent]` or `x3`."""
        return np.array(list(self._known(self._slopes())), object)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON. `logitkit.load` reads it back as a `Model`."""
        self._model().save(path)

    def to_sql(self, dialect: str = "duckdb") -> str | dict[Any, str]:
        """The probability as one SQL expression, or with more than two classes a dict of them by class."""
        return self._model().to_sql(dialect)

    def _model(self) -> "Model":
        from logitkit.estimators.export import as_model

        slopes = self._slopes()
        named = "feature_names_in_" in self.__dict__ or "_features" in self.__dict__
        return as_model(self.classes_, self._coef(slopes), self._known(slopes) if named else None)

    def _slopes(self) -> np.ndarray:
        if "coef_" not in self.__dict__:
            raise exceptions.NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' before using it."
            )
        slopes: Any = self.coef_
        return np.asarray(slopes.toarray() if is_sparse(slopes) else slopes)  # `sparsify` makes it sparse

    def _coef(self, slopes: np.ndarray) -> np.ndarray:
        """As the engine lays them out: the intercept first, and a vector for two classes."""
        coef = np.empty((slopes.shape[1] + 1, len(slopes)))
        coef[0], coef[1:] = self.intercept_, slopes.T
        return coef[:, 0] if len(slopes) == 1 else coef

    def _known(self, slopes: np.ndarray) -> Features:
        """The fit's columns. Only categories need more than the public attributes say."""
        fitted = self.__dict__
        names = list(fitted["feature_names_in_"]) if "feature_names_in_" in fitted else None
        if "_features" in fitted:
            return Features(self._features.width, names, self._features.levels)
        return Features(slopes.shape[1], names, {})

    def _scores(self, X: Any, slopes: np.ndarray) -> np.ndarray:
        features, coef = self._known(slopes), self._coef(slopes)
        matrix = features.encode(X, type(self).__name__)
        if features.levels:
            unseen = np.reshape(self._unseen, (-1, *coef.shape[1:]))
            coef = np.insert(coef, [span.stop + 1 for span in features.spans()], unseen, axis=0)
        z = linear_predictor(matrix, coef)
        if not math.isfinite(z.sum()) and (fault := matrix.non_finite()):
            row, _, value = fault
            kind = "NaN" if np.isnan(value) else "infinity"
            raise DataError(f"X holds {kind} at row {row} (counting from 0). Drop that row, or fill it in.")
        return z

    def _announced(self, X: Any, y: Any, sample_weight: Any, **params: Any) -> AbstractContextManager[None]:
        """Tell scikit-learn's callbacks, if there are any, that a fit begins and ends."""
        if "_skl_callbacks" not in self.__dict__:
            return nullcontext()
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        return self._calling_back(X, y, params)

    @contextmanager
    def _calling_back(self, X: Any, y: Any, params: dict[str, Any]) -> Iterator[None]:
        from sklearn.callback._callback_support import callback_management_context

        begin = end = params or None
        # From scikit-learn 1.10, routing gives a callback only what it has asked for.
        if params and get_config()["enable_metadata_routing"] and hasattr(self, "_add_callback_routing"):
            routed = process_routing(self, "fit", **params).get("callback", {})
            begin, end = routed.get("on_fit_task_begin"), routed.get("on_fit_task_end")
        task = {"estimator": self, "X": X, "y": y}
        with callback_management_context(self):
            context = self._init_callback_context()
            context.call_on_fit_task_begin(**task, metadata=begin)
            yield
            context.call_on_fit_task_end(**task, metadata=end, reconstruction_attributes={})

    def _read(self, X: Any, y: Any) -> tuple[Features, np.ndarray, Rows]:
        if is_dask(X):
            raise OptionError(f"{type(self).__name__} needs X in memory, not on Dask. Fit a sample.")
        features, matrix = Features.learn(X)
        if 0 in matrix.shape:
            missing = "columns: 0 feature(s)" if matrix.shape[0] else "rows: 0 sample(s)"
            raise DataError(f"X has no {missing} (shape={matrix.shape}) while a minimum of 1 is required.")
        classes, codes = encode_labels(y, matrix.shape[0], type(self).__name__)
        return features, classes, Rows(matrix, codes)

    def _adopt(self, features: Features, classes: np.ndarray, coef: np.ndarray, penalised: bool) -> None:
        """Set the fitted attributes, all at once, so that a failed fit leaves the last one whole."""
        self.classes_, self.n_features_in_, self.solver_ = classes, features.width, self.solver
        self.intercept_, self.coef_ = coef[0].copy(), coef[1:].copy().T  # the order that products read
        for stale in ("feature_names_in_", "_features", "_unseen"):
            self.__dict__.pop(stale, None)
        if features.columns is not None:
            self.feature_names_in_ = np.array(features.columns, object)
        if features.levels:
            self._features = features
            # A penalty pulls a level with no rows to zero. Without one, zero is just the baseline level.
            self._unseen = [
                0 * coef[0] if penalised else np.median(coef[1:][span], axis=0) for span in features.spans()
            ]

    def _check_names(self, X: Any) -> None:
        known = list(self.__dict__.get("feature_names_in_", ()))
        # Ask the type, since a pandas frame has an attribute for each of its columns.
        names = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", None)
        if names is None and isinstance(X, dict):
            if list(X) != known:
                raise DataError(f"X must have the columns {known}, in that order.")
        elif names is None or (names.tolist() if hasattr(names, "tolist") else list(names)) != known:
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)  # for its messages

    def __sklearn_tags__(self) -> Any:
        # Skip scikit-learn's two estimators, whose tags describe the solver that they would choose.
        tags = super(linear_model.LogisticRegression, self).__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def coefficients(solution: Solution, penalised: bool) -> np.ndarray:
    """A column for each row of `coef_`, intercept first. Unpenalised classes are made to sum to zero."""
    coef = solution.coef.reshape(len(solution.coef), -1)
    return coef if penalised or coef.shape[1] == 1 else coef - coef.mean(axis=1, keepdims=True)


def pass_on(found: Iterable[Warning], features: Features, aliased: np.ndarray) -> None:
    """Raise the engine's warnings, as from the caller of `fit`."""
    for warning in found:
        if isinstance(warning, errors.ConvergenceWarning):
            warning = ConvergenceWarning(*warning.args)
        elif isinstance(warning, errors.SeparationWarning):  # the estimators have no `firth`
            advice = str(warning).replace("`firth=True` (--firth)", "`logitkit.fit(X, y, firth=True)`")
            warning = errors.SeparationWarning(advice, warning.columns)
        elif isinstance(warning, CollinearityWarning) and features.levels:
            # Every category has a level too many, and may have some with no rows. Neither is a fault.
            aliased = aliased.copy()
            for span in features.spans():
                aliased[1:][span] = False
            if not aliased.any():
                continue
            warning = collinearity_warning(features, aliased)
        warnings.warn(warning, stacklevel=4)


def _few_scores(X: Any, slopes: np.ndarray, intercept: Any) -> np.ndarray | None:
    """None unless X is a small table of finite numbers with the right width."""
    if type(X) is not np.ndarray and not (is_sparse(X) and X.format == "csr"):
        if not (hasattr(X, "iloc") and X.size <= _FEW):
            return None
        X = X.to_numpy()
    if X.size > _FEW or X.shape[1:] != slopes.shape[1:] or X.dtype.char not in "dflihbB?":
        return None
    z: np.ndarray = X.dot(slopes[0] if len(slopes) == 1 else slopes.T).astype(np.float64, copy=False)
    z += intercept
    flat = z.ravel()
    return z if math.isfinite(flat.dot(flat)) else None


def _both_ways(z: np.ndarray) -> np.ndarray:
    """Each class's own log-odds, so that neither probability comes from a subtraction."""
    both = np.empty((len(z), 2))
    np.negative(z, out=both[:, 0])
    both[:, 1] = z
    return both

"""scikit-learn's `LogisticRegressionCV`."""

import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config, linear_model
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import _raise_for_params, process_routing

from logitkit.engine import Penalty, Solution, checked_weights, solve, solve_path
from logitkit.engine.folds import losses, subset
from logitkit.errors import ConvergenceWarning, DataError, OptionError
from logitkit.estimators import options
from logitkit.estimators.base import LinearClassifier, coefficients, pass_on
from logitkit.estimators.features import Features
from logitkit.estimators.labels import row_weights
from logitkit.estimators.plain import LogisticRegression
from logitkit.estimators.scorers import HeldOut, named_scorer
from logitkit.kernels.threads import parallel_map
from logitkit.sources import Memory, Rows

_DEFAULT_SCORING = ("auto", "warn")


class _PlainAttribute:
    """Hides an inherited property. Having no `__set__`, it gives way to the instance's own value."""

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self
        raise AttributeError(f"This {owner.__name__} instance is not fitted yet.")


class LogisticRegressionCV(LinearClassifier, linear_model.LogisticRegressionCV):
    """`LogisticRegression` with the best of `Cs` and `l1_ratios`, by cross-validated log loss or `scoring`.

    `scores_`, `n_iter_` and `coefs_paths_` are indexed by fold, then ratio, then C.
    `alphas` is another way to give 1 / Cs.
    """

    C_ = Cs_ = _PlainAttribute()  # scikit-learn 1.10 makes them read-only, with a warning

    def __init__(
        self,
        *,
        alphas: Any = 10,
        Cs: Any = 10,
        l1_ratios: Any = None,
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool = False,
        penalty: str = "deprecated",
        scoring: Any = "auto",
        solver: str = "lbfgs",
        tol: float = 1e-4,
        max_iter: int = 100,
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        multi_class: str = "auto",
        random_state: Any = None,
        use_legacy_attributes: bool = False,
    ) -> None:
        self.alphas = alphas
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.dual = dual
        self.penalty = penalty
        self.scoring = scoring
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.refit = refit
        self.intercept_scaling = intercept_scaling
        self.multi_class = multi_class
        self.random_state = random_state
        self.use_legacy_attributes = use_legacy_attributes

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """With metadata routing, `params` go to the splitter and the scorer."""
        _raise_for_params(params, self, "fit")
        with self._announced(X, y, sample_weight):
            return self._fit(X, y, sample_weight, params)

    def _fit(self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> Self:
        Cs, alphas = options.grid_of_strengths(self.Cs, self.alphas)
        ratios = options.grid_of_ratios(self.penalty, self.l1_ratios)
        features, classes, rows = self._read(X, y)
        options.check_model(self.fit_intercept, self.multi_class, len(classes))
        weights = None if sample_weight is None else checked_weights(sample_weight, len(rows))
        rows.weights = row_weights(weights, self.class_weight, classes, rows.y)
        split_params, score_params = self._route(weights, params)
        judged = rows.changed(weights=weights)  # class weights shape the fit, but not its score
        held_out = None
        if self.scoring not in (*_DEFAULT_SCORING, "neg_log_loss"):
            held_out = HeldOut(self._get_scorer(), X, classes[rows.y], classes, score_params)

        folds = self._folds(X, rows.y, classes, split_params)
        scores = np.empty((len(folds), len(ratios), len(Cs)))
        steps = np.empty(scores.shape, np.int32)
        paths = np.empty((*scores.shape, len(features) + 1, 1 if len(classes) == 2 else len(classes)))
        stopped: list[Warning] = []

        def score_fold(fold: int) -> Solution:
            train, test = folds[fold]
            training = subset(rows, train)
            totals = np.bincount(training.y, training.weights, len(classes))
            for k, ratio in enumerate(ratios.tolist()):
                solutions = self._path(training, totals, features, alphas, ratio)
                for j, solution in enumerate(solutions):
                    paths[fold, k, j] = coefficients(solution, alphas[j] > 0)
                    steps[fold, k, j] = solution.steps or 1
                    stopped.extend(w for w in solution.warnings if isinstance(w, ConvergenceWarning))
                if held_out is None:
                    scores[fold, k] = _log_scores(judged, test, totals, solutions)
                else:
                    models = self._models(features, classes, paths[fold, k], Cs, alphas, ratio)
                    scores[fold, k] = held_out.scores(models, test)
            return solution

        # With more columns than rows, much of a fit is on one thread, so the folds share the cores.
        side_by_side = held_out is None and len(features) > len(rows)
        *_, final = (parallel_map if side_by_side else map)(score_fold, range(len(folds)))

        chosen = _best(scores, each_fold=not self.refit)
        ratio = float(ratios[chosen[1]].mean())
        C, alpha = float(Cs[chosen[2]].mean()), float(alphas[chosen[2]].mean())
        if self.refit:
            settings = self._settings(rows, alpha, ratio, among=scores.size)
            final = solve(Memory(rows), len(classes), features, **settings)
        coef = coefficients(final, math.isfinite(C)) if self.refit else paths[chosen].mean(axis=0)
        self._adopt(features, classes, coef, math.isfinite(C))
        self.Cs_, self.alphas_ = Cs, alphas
        self._record(ratios, C, alpha, ratio, scores, steps, paths)
        pass_on([*stopped[:1], *(final.warnings if self.refit else ())], features, final.aliased)
        return self

    def _get_scorer(self) -> Any:
        """What `score` uses. Unless `scoring` is given, that is accuracy, as programs expect."""
        scoring = "accuracy" if self.scoring in (None, *_DEFAULT_SCORING) else self.scoring
        scorer = named_scorer(scoring)
        if isinstance(scoring, str) and get_config()["enable_metadata_routing"]:
            scorer.set_score_request(sample_weight=True)  # a name has no way to ask for them
        return scorer

    def _route(self, weights: np.ndarray | None, params: dict[str, Any]) -> tuple[Any, Any]:
        """The splitter's arguments, and the scorer's."""
        if weights is not None:
            params = params | {"sample_weight": weights}
        if not get_config()["enable_metadata_routing"]:
            return {}, params
        routed = process_routing(self, "fit", **params)
        return routed.splitter.split, routed.scorer.score

    def _folds(self, X: Any, codes: np.ndarray, classes: np.ndarray, params: Any) -> list[list[np.ndarray]]:
        if self.cv is None or isinstance(self.cv, Integral):
            X = labels = codes  # the same folds, without sorting text
        else:
            labels = classes[codes]
        places = np.arange(len(codes))  # a fold may also come as a list or a mask
        splits = check_cv(self.cv, labels, classifier=True).split(X, labels, **params)
        if not (folds := [[places[side] for side in split] for split in splits]):
            raise OptionError("cv gave no folds. If it is a generator, it is used up: pass a list instead.")
        return folds

    def _settings(self, rows: Rows, strength: float, ratio: float, among: int = 1) -> dict[str, Any]:
        return {
            "intercept": bool(self.fit_intercept),
            "penalty": Penalty(strength, ratio),
            "tolerance": options.tolerance(self.tol, rows.X.shape, among),
        }

    def _path(
        self, rows: Rows, totals: np.ndarray, features: Features, strengths: np.ndarray, ratio: float
    ) -> list[Solution]:
        if np.count_nonzero(totals) > 1:
            settings = self._settings(rows, 0.0, ratio)
            return solve_path(Memory(rows), len(totals), features, strengths.tolist(), **settings)
        # One class teaches nothing about the columns, so every C gets the same fit: that class, surely.
        coef = np.zeros((len(features) + 1, len(totals)))
        coef[0] = 36.0 * (totals > 0) * self.fit_intercept
        coef = coef[:, 1] - coef[:, 0] if len(totals) == 2 else coef
        flat = Solution(coef, 0.0, 0, 0, np.zeros(len(coef), bool), np.zeros(coef.shape, np.int8))
        return [flat] * len(strengths)

    def _models(
        self,
        features: Features,
        classes: np.ndarray,
        path: np.ndarray,
        Cs: np.ndarray,
        alphas: np.ndarray,
        ratio: float,
    ) -> Iterator[LogisticRegression]:
        for coef, C, alpha in zip(path, Cs.tolist(), alphas.tolist(), strict=True):
            model = LogisticRegression(alpha=alpha, C=C, l1_ratio=ratio, fit_intercept=self.fit_intercept)
            model._adopt(features, classes, coef, math.isfinite(C))
            yield model

    def _record(
        self,
        ratios: np.ndarray,
        C: float,
        alpha: float,
        ratio: float,
        scores: np.ndarray,
        steps: np.ndarray,
        paths: np.ndarray,
    ) -> None:
        """Set the search's attributes, in either of scikit-learn's layouts. Its intercepts come last."""
        paths = (np.roll(paths, -1, axis=3) if self.fit_intercept else paths[:, :, :, 1:]).swapaxes(3, 4)
        record: dict[str, Any] = {"l1_ratios_": ratios, "C_": C, "alpha_": alpha, "l1_ratio_": ratio}
        record |= {"scores_": scores, "n_iter_": steps, "coefs_paths_": paths}
        if self.use_legacy_attributes not in (False, None, "deprecated"):
            unset = options.is_unset(self.l1_ratios)
            scores, steps, paths = (a[:, 0] if unset else a.swapaxes(1, 2) for a in (scores, steps, paths))
            labels = self.classes_[-len(self.coef_) :]
            record |= {
                "l1_ratios_": np.array([None]) if unset else ratios,
                "C_": np.full(len(labels), C),
                "alpha_": np.full(len(labels), alpha),
                "l1_ratio_": np.full(len(labels), None if unset and self.refit else ratio),
                "scores_": {label: scores.copy() for label in labels},
                "n_iter_": steps[None],
                "coefs_paths_": dict(zip(labels, np.moveaxis(paths, -2, 0), strict=True)),
            }
        self.__dict__ |= record


def _log_scores(rows: Rows, test: np.ndarray, totals: np.ndarray, solutions: Sequence[Solution]) -> Any:
    """Rows of a class that training lacked are left out: their loss is infinite whatever C is."""
    test = test[totals[rows.y[test]] > 0]
    if not len(test) or (rows.weights is not None and not rows.weights[test].any()):
        return np.nan
    return -losses(subset(rows, test), len(totals), solutions)


def _best(scores: np.ndarray, each_fold: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Folds that have a score, then the best ratio and C: of each such fold, or one for them all."""
    folds = np.flatnonzero(~np.isnan(scores).all(axis=(1, 2)))
    if not len(folds):
        raise DataError("No fold has a score: each is NaN. Use fewer folds, or another scoring.")
    usable = np.where(np.isnan(scores[folds]), -np.inf, scores[folds])
    if not each_fold:
        usable = usable.sum(axis=0, keepdims=True)
    # Ties go to the earlier C, then to the earlier ratio.
    Cs, ratios = np.divmod(usable.swapaxes(1, 2).reshape(len(usable), -1).argmax(axis=1), scores.shape[1])
    return folds, ratios, Cs

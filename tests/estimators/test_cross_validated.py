import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from sklearn import linear_model
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

import logitkit as lk
import oracle

CS = [1.0, 0.01, 0.1]
SEARCH = ("Cs_", "C_", "scores_", "coefs_paths_", "coef_", "intercept_")
X, y = oracle.simulate(150, 4)


def theirs(**arguments):
    exact = {"solver": "newton-cholesky", "tol": 1e-11, "max_iter": 9999, "random_state": 0}
    modern = {"l1_ratios": (0,), "scoring": "neg_log_loss", "use_legacy_attributes": False}
    return linear_model.LogisticRegressionCV(**exact | modern | arguments)


def assert_alike(ours, other):
    for name in SEARCH:
        mine, expected = getattr(ours, name), getattr(other, name)
        if isinstance(expected, dict):
            assert list(mine) == list(expected)
            mine, expected = list(mine.values()), list(expected.values())
        np.testing.assert_allclose(mine, expected, atol=2e-5, strict=True, err_msg=name)
    assert ours.n_iter_.shape == other.n_iter_.shape
    np.testing.assert_array_equal(ours.l1_ratio_, other.l1_ratio_)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"refit": False},
        {"fit_intercept": False},
        {"scoring": "neg_brier_score"},
        {"use_legacy_attributes": True, "l1_ratios": (0,)},
    ],
    ids=str,
)
def test_the_search_is_scikit_learns(classes, arguments):
    X, y = oracle.simulate(150, 4, classes)
    data = X, np.array(list("abc"))[y], np.random.default_rng(0).random(len(y))
    arguments = {"Cs": CS, "cv": 3} | arguments
    assert_alike(lk.LogisticRegressionCV(tol=1e-8, **arguments).fit(*data), theirs(**arguments).fit(*data))


@pytest.mark.parametrize("classes", [2, 3])
def test_class_weights_shape_the_fits_but_not_their_scores(classes):
    """As in scikit-learn 1.9. Its next version weights the scores too, so the search is spelt out."""
    X, y = oracle.simulate(150, 4, classes)
    weights = np.random.default_rng(0).random(len(y))
    balanced = weights * (weights.sum() / classes / np.bincount(y, weights))[y]

    def fit(C, rows):
        model = linear_model.LogisticRegression(C=C, solver="newton-cholesky", tol=1e-11)
        return model.fit(X[rows], y[rows], balanced[rows])

    scores = [
        [-log_loss(y[test], fit(C, train).predict_proba(X[test]), sample_weight=weights[test]) for C in CS]
        for train, test in StratifiedKFold(3).split(X, y)
    ]
    ours = lk.LogisticRegressionCV(Cs=CS, cv=3, class_weight="balanced", tol=1e-8).fit(X, y, weights)
    np.testing.assert_allclose(ours.scores_[:, 0], scores, atol=2e-5)
    best = fit(CS[np.sum(scores, axis=0).argmax()], slice(None))
    np.testing.assert_allclose(ours.predict_proba(X), best.predict_proba(X), atol=2e-5)


@pytest.mark.parametrize("legacy", [False, True])
def test_ratios_are_searched_too(legacy):
    arguments = {"Cs": [0.3, 1, 3], "cv": 4, "l1_ratios": [0.2, 1.0], "use_legacy_attributes": legacy}
    ours = lk.LogisticRegressionCV(tol=1e-8, **arguments).fit(X, y)
    assert_alike(ours, theirs(solver="saga", **arguments).fit(X, y))


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize(("alphas", "Cs"), [(4, 4), ([49, 3, 0], [1 / 49, 1 / 3, np.inf])])
def test_alphas_are_inverse_cs(alphas, Cs, refit):
    model = lk.LogisticRegressionCV(alphas=alphas, refit=refit)
    assert not hasattr(model, "C_")
    assert_alike(model.fit(X, y), lk.LogisticRegressionCV(Cs=Cs, refit=refit).fit(X, y))
    assert model.alphas_.tolist() == (np.logspace(4, -4, 4).tolist() if alphas == 4 else alphas)
    scores = model.scores_[:, 0]
    best = scores.sum(axis=0).argmax() if refit else scores.argmax(axis=1)
    assert model.alpha_ == model.alphas_[best].mean()


def test_scikit_learns_placeholders_mean_the_defaults():
    model = lk.LogisticRegressionCV(Cs="deprecated", use_legacy_attributes="deprecated").fit(X, y)
    assert_alike(model, lk.LogisticRegressionCV().fit(X, y))


def test_the_old_layout_has_no_axis_for_ratios_unless_they_are_given():
    model = lk.LogisticRegressionCV(Cs=CS, cv=4, penalty="l1", use_legacy_attributes=True).fit(X, y)
    assert (model.scores_[1].shape, model.coefs_paths_[1].shape) == ((4, 3), (4, 3, 5))


@pytest.mark.parametrize("scoring", ["auto", "roc_auc"])
@pytest.mark.parametrize("storage", [sp.coo_array, pd.DataFrame, np.ndarray.tolist])
def test_storage_changes_nothing(storage, scoring):
    thin = np.where(np.abs(X) > 1, X, 0)
    first, second = (
        lk.LogisticRegressionCV(Cs=CS, scoring=scoring, tol=1e-8).fit(data, y)
        for data in (thin, storage(thin))
    )
    assert_alike(first, second)


def test_categories_are_scored_alike_by_the_engine_and_by_a_scorer():
    frame = pd.DataFrame({"size": X[:, 0], "kind": ["rare", *np.where(X[1:, 1] > 0, "a", "b")]})
    scorer = sklearn.metrics.get_scorer("neg_log_loss")
    assert_alike(*(lk.LogisticRegressionCV(Cs=CS, scoring=s).fit(frame, y) for s in ("auto", scorer)))


def test_score_is_accuracy_unless_scoring_is_given():
    model = lk.LogisticRegressionCV(Cs=CS).fit(X, y)
    assert model.score(X, y) == accuracy_score(y, model.predict(X))
    assert model.set_params(scoring="neg_log_loss").score(X, y) < 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("scoring", ["auto", "accuracy", "neg_brier_score"])
@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_missing_from_a_fold_does_not_stop_the_search(classes, l1_ratio, scoring):
    labels = y * (classes - 2)
    labels[:2] = classes - 1
    model = lk.LogisticRegressionCV(Cs=CS, cv=KFold(3), l1_ratios=[l1_ratio], scoring=scoring).fit(X, labels)
    assert np.isfinite(model.scores_).all()
    alone = lk.LogisticRegression(C=model.C_, l1_ratio=l1_ratio).fit(X, labels)
    np.testing.assert_array_equal(model.coef_, alone.coef_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_fold_with_no_score_has_no_say():
    labels = np.where(np.arange(len(y)) < 50, 0, y)
    model = lk.LogisticRegressionCV(Cs=[1e-4, 1], cv=KFold(3), l1_ratios=[1], scoring="roc_auc").fit(
        X, labels
    )
    assert np.isnan(model.scores_[0]).all()
    assert model.C_ == 1


def test_groups_and_weights_are_routed():
    groups, weights = np.arange(len(y)) % 7, np.random.default_rng(0).random(len(y))
    with sklearn.config_context(enable_metadata_routing=True):
        model = lk.LogisticRegressionCV(Cs=CS, cv=GroupKFold(3), tol=1e-8).set_fit_request(sample_weight=True)
        make_pipeline(model).fit(X, y, groups=groups, sample_weight=weights)
    assert_alike(model, theirs(Cs=CS, cv=list(GroupKFold(3).split(X, y, groups))).fit(X, y, weights))


@pytest.mark.parametrize(
    "bad",
    [
        {"Cs": 0},
        {"Cs": []},
        {"alphas": []},
        {"alphas": 3, "Cs": 4},
        {"l1_ratios": 0.5},
        {"scoring": "best"},
        {"cv": []},
        {"penalty": None},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(lk.OptionError, match=next(iter(bad))):
        lk.LogisticRegressionCV(**bad).fit(X, y)

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.special import expit
from sklearn import config_context, exceptions, linear_model
from sklearn.base import clone
from sklearn.callback import FitCallback
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import logitkit as lk
import oracle
from logitkit.estimators import plain

X, y = oracle.simulate(200, 6)
BOTH = [lk.LogisticRegression(), lk.LogisticRegressionCV(cv=3)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", BOTH, ids=repr)
def test_scikit_learns_checks_pass(model):
    results = check_estimator(model, on_fail=None)
    assert len(results) > 50
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("model", BOTH, ids=repr)
def test_every_argument_is_taken_and_survives_clone_and_pickle(model):
    theirs = getattr(linear_model, type(model).__name__)()
    assert isinstance(model, type(theirs))
    model = clone(type(model)(**theirs.get_params())).fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_a_parallel_search_over_a_pipeline_agrees_with_scikit_learn():
    def search(model, jobs):
        pipeline, grid = make_pipeline(StandardScaler(), model), {"logisticregression__C": [0.01, 1]}
        return GridSearchCV(pipeline, grid, scoring="neg_log_loss", n_jobs=jobs, cv=3).fit(X, y).cv_results_

    ours, theirs = search(lk.LogisticRegression(), 2), search(linear_model.LogisticRegression(tol=1e-10), 1)
    np.testing.assert_allclose(ours["mean_test_score"], theirs["mean_test_score"], rtol=1e-5)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"penalty": "l2", "l1_ratio": None}, {}),
        ({"penalty": "l1", "solver": "liblinear", "C": 0.1}, {"l1_ratio": 1, "C": 0.1}),
        ({"penalty": "elasticnet", "l1_ratio": 0.3}, {"l1_ratio": 0.3}),
        ({"penalty": None}, {"C": np.inf}),
        ({"penalty": "none"}, {"C": np.inf}),
        ({"C": np.inf}, {"alpha": 0}),
        ({"C": 0.25}, {"alpha": 4, "C": "deprecated"}),
        ({"C": 0.25, "l1_ratio": 0.5}, {"alpha": 4, "l1_ratio": 0.5, "solver": "auto"}),
        ({"dual": True, "max_iter": 1, "tol": 10, "n_jobs": -1, "multi_class": "ovr", "verbose": 2}, {}),
    ],
)
def test_old_arguments_mean_what_they_did(old, new):
    first, second = (lk.LogisticRegression(**arguments).fit(X, y) for arguments in (old, new))
    np.testing.assert_array_equal(first.coef_, second.coef_)


@pytest.mark.parametrize(
    ("penalty", "ignored"), [(None, {"C": 3}), (None, {"alpha": 3}), ("l1", {"l1_ratio": 0.5})]
)
def test_a_value_that_penalty_overrules_gets_a_warning(penalty, ignored):
    with pytest.warns(lk.LogitkitWarning, match=next(iter(ignored))) as caught:
        model = lk.LogisticRegression(penalty, **ignored).fit(X, y)
    assert caught[0].filename == __file__
    np.testing.assert_array_equal(model.coef_, lk.LogisticRegression(penalty).fit(X, y).coef_)


@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_l1_gives_scikit_learns_coefficients_and_zeros(l1_ratio):
    arguments = {"C": 0.05, "l1_ratio": l1_ratio, "tol": 1e-10, "solver": "saga", "max_iter": 9999}
    theirs = linear_model.LogisticRegression(**arguments, random_state=0).fit(X, y)
    selector = SelectFromModel(lk.LogisticRegression(**arguments)).fit(X, y)
    np.testing.assert_allclose(selector.estimator_.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_array_equal(selector.get_support(), SelectFromModel(theirs, prefit=True).get_support())
    np.testing.assert_array_equal(selector.estimator_.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize(
    "bad",
    [
        {"C": 0},
        {"C": np.nan},
        {"C": "1"},
        {"alpha": -1},
        {"alpha": np.inf},
        {"alpha": 2, "C": 2},
        {"l1_ratio": 1.5},
        {"penalty": "lasso"},
        {"l1_ratio": None, "penalty": "elasticnet"},
        {"tol": -1},
        {"fit_intercept": "no"},
        {"class_weight": "auto"},
        {"multi_class": "ovr"},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(lk.OptionError, match=next(iter(bad))):
        lk.LogisticRegression(**bad).fit(X, np.arange(len(X)) % 3)


@pytest.mark.parametrize("category", [exceptions.ConvergenceWarning, lk.ConvergenceWarning])
def test_either_librarys_filter_catches_a_fit_that_stops_short(category, monkeypatch):
    def stopping(*args, solve=plain.solve, **kwargs):
        solution = solve(*args, **kwargs)
        solution.warnings.append(lk.ConvergenceWarning("stopped"))
        return solution

    monkeypatch.setattr(plain, "solve", stopping)
    with warnings.catch_warnings(action="error", category=category), pytest.raises(category):
        lk.LogisticRegression().fit(X, y)


@pytest.mark.parametrize("storage", [np.asarray, np.ndarray.tolist, sp.csr_array, pd.DataFrame])
@pytest.mark.parametrize("fitted", [False, True])
def test_attributes_set_by_hand_are_used(storage, fitted):
    model = lk.LogisticRegression().fit(X, y) if fitted else lk.LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = [[1, -2]], 0.5, ["no", "yes"]
    z = X[:, 0] - 2 * X[:, 1] + 0.5
    np.testing.assert_allclose(model.predict_proba(storage(X[:, :2]))[:, 1], expit(z))
    np.testing.assert_array_equal(model.predict(storage(X[:, :2])), np.where(z > 0, "yes", "no"))


def test_sparse_coefficients_predict_alike():
    model = lk.LogisticRegression().fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), model.sparsify().predict_proba(X))


class Recorder(FitCallback):
    def __init__(self):
        self.heard = []

    def setup(self, estimator, context):
        self.heard.append("setup")

    def on_fit_task_begin(self, estimator, context):
        self.heard.append("begin")

    def on_fit_task_end(self, estimator, context):
        self.heard.append("end")

    def teardown(self, estimator, context):
        self.heard.append("teardown")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("model", BOTH, ids=repr)
def test_callbacks_hear_of_the_start_and_the_end(model, routing):
    recorder = Recorder()
    with config_context(enable_metadata_routing=routing):
        clone(model).set_callbacks(recorder).fit(X, y, np.ones(len(y)))  # weights that it did not ask for
    assert recorder.heard == ["setup", "begin", "end", "teardown"]


def test_a_misspelt_argument_of_fit_is_refused():
    with pytest.raises(TypeError, match="sample_weights"):
        lk.LogisticRegression().fit(X, y, sample_weights=np.ones(len(y)))

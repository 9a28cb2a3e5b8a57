"""Paths and cross-validation."""

import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

import logitkit as lk
from logitkit import progress

rng = np.random.default_rng(7)
X = rng.normal(size=(240, 6))
Y = (rng.logistic(size=240) < 1.5 * X[:, 0] - X[:, 1]).astype(int)
THREE = (X[:, :3] + rng.gumbel(size=(240, 3))).argmax(axis=1)
WEIGHTS = rng.integers(0, 4, size=240)


@pytest.mark.parametrize("y", [Y, THREE], ids=["binary", "multinomial"])
@pytest.mark.parametrize("store", [np.array, np.asfortranarray, scipy.sparse.csr_array])
def test_held_out_loss_is_that_of_separate_fits_scaled_in_each_fold(store, y):
    raw = X * [1, 10, 100, 0.1, 1, 1]
    path = lk.path(store(raw), y, 0.0, 3, penalties=[30, 2], standardize=True, weights=WEIGHTS)
    losses, sizes = np.zeros((3, 2)), np.zeros(3)
    for k in range(3):
        train, test = path.folds != k, path.folds == k
        scaled = StandardScaler().fit(raw[train], sample_weight=WEIGHTS[train]).transform(raw)
        sizes[k] = WEIGHTS[test].sum()
        for i, penalty in enumerate(path.penalties * WEIGHTS[train].sum() / WEIGHTS.sum()):
            peer = LogisticRegression(C=1 / penalty, tol=1e-10).fit(scaled[train], y[train], WEIGHTS[train])
            losses[k, i] = log_loss(y[test], peer.predict_proba(scaled[test]), sample_weight=WEIGHTS[test])
    assert_allclose(path.cv_loss, mean := np.average(losses, 0, sizes), atol=1e-5)
    assert_allclose(path.cv_std_error, np.sqrt(np.average((losses - mean) ** 2, 0, sizes) / 2), atol=1e-5)


def test_the_lasso_grid_starts_where_the_first_term_enters():
    path = lk.path(X, Y)
    assert path.coefficients.shape == (7, 100)
    assert_allclose(path.penalties[0], np.abs(X.T @ (Y - Y.mean())).max())
    assert path.n_nonzero[[0, 1, -1]].tolist() == [0, 1, 6]
    assert path.best is None


def test_the_rules_and_the_fit_follow_the_path():
    path = lk.path(X, Y, cv=5)
    best = path.cv_loss.argmin()
    assert path.one_se == path.penalties[path.cv_loss <= path.cv_loss[best] + path.cv_std_error[best]].max()
    for rule, penalty in {"min": path.best, "1se": path.one_se}.items():
        fit = lk.fit(X, Y, penalty="cv", l1_ratio=1, rule=rule)
        assert fit.penalty == penalty
        assert_allclose(fit.table().estimate, path.coefficients[penalty], atol=1e-4)
        assert fit.to_dict()["penalty"]["cv"]["rule"] == rule
    assert "5-fold stratified" in str(fit)
    assert "one_se" in repr(fit.path)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_signal_in_small_units_is_found_beside_noise_in_large_ones(l1_ratio):
    fit = lk.fit(X * [1e-4, 1e-4, 1e6, 1e6, 1, 1], Y, penalty="cv", l1_ratio=l1_ratio, cv=3)
    assert fit.stats.deviance < 1.05 * lk.fit(X, Y).stats.deviance


def test_the_grid_grows_at_either_edge():
    x = np.r_[-2:-1:20j, 1:2:20j][:, None]
    assert lk.path(x, x[:, 0] > 0, cv=3).best < lk.path(x, x[:, 0] > 0).penalties[-1] / 100
    noise = {"y": [0, 1] * 8, "x": [0, 1, 1, 0] * 4, "id": np.arange(16) // 2 % 2}
    assert lk.path("y ~ x", noise, 0.0, groups="id").best > 100 * lk.path("y ~ x", noise, 0.0).penalties[0]


def test_folds_are_stratified_and_seeded():
    first, again, other = (lk.path(X, THREE, cv=5, penalties=[1], seed=seed).folds for seed in (1, 1, 2))
    assert np.ptp(pd.crosstab(first, THREE).to_numpy(), axis=0).max() <= 1
    assert (first == again).all() and (first != other).any()


def test_groups_stay_whole_when_rows_are_dropped():
    data = pd.DataFrame({"y": Y, "x": np.where(WEIGHTS, X[:, 0], np.nan), "id": np.arange(240) // 6})
    path = lk.path("y ~ .", data, groups="id", penalties=[1])
    assert list(path.coefficients.index) == ["Intercept", "x"]
    assert (data.dropna().assign(fold=path.folds).groupby("id").fold.nunique() == 1).all()


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("y", [np.r_[2, Y[1:]], np.arange(240) == 0], ids=["third", "only event"])
def test_a_class_missing_from_a_fold_does_not_stop_the_search(y, l1_ratio):
    fit = lk.fit(X, y, penalty="cv", l1_ratio=l1_ratio, cv=3)
    assert fit.path.cv_loss.min() < 0.6
    assert "Not scored" in " ".join(str(fit).split())


@pytest.mark.parametrize(("terminal", "patience"), [(True, 0), (False, 0), (True, 1e6)])
def test_progress_shows_only_for_long_work_on_a_terminal(capsys, monkeypatch, terminal, patience):
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    lk.path(X, Y, cv=2, penalties=[1])
    out, err = capsys.readouterr()
    assert not out
    assert ("Cross-validating" in err) == (terminal and not patience)


@pytest.mark.parametrize("options", [{"cv": 3}, {"penalties": [5, 1, 0]}])
def test_plots_draw_the_path(options):
    path, (left, right) = lk.path(X, Y, **options), Figure().subplots(2)
    assert path.plot.coefficients(top=1, ax=left).get_legend().get_texts()[0].get_text() == "x0"
    expected = path.table().train_loss if path.cv_loss is None else path.cv_loss
    assert_allclose(path.plot.loss(ax=right).lines[0].get_ydata(), expected)

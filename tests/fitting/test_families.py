"""Proportional odds and conditional logit, against R and against likelihoods written out in full."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logsumexp
from scipy.stats import nchypergeom_fisher
from scipy.stats.contingency import odds_ratio

import logitkit as lk
from logitkit.families.conditional import Conditional

KINDS = [("grade", {"order": [0, 1, 2, 3]}), ("case", {"strata": "set"})]


@pytest.fixture
def d():
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"x": rng.normal(size=240), "g": rng.choice([*"abc"], 240), "u": rng.normal(size=240)})
    d["set"], d["w"] = rng.permutation(240) // 6, rng.integers(1, 4, 240)
    d["grade"] = np.digitize(d.x + rng.logistic(size=240), [-1, 0, 1.5])
    d["case"] = (d.x + rng.logistic(size=240) > 0) * 1
    return d


def reference(shared, number):
    case = json.loads(next((shared / "reference").glob(f"{number}_*.json")).read_text())
    return case["formula"], shared / "data" / case["data"], case["expected"]


def ordinal_losses(theta, X, y, offset=0.0):
    z, edges = X @ theta[: X.shape[1]] + offset, np.r_[-np.inf, theta[X.shape[1] :], np.inf]
    return -np.log(expit(edges[y + 1] - z) - expit(edges[y] - z))


def stratum_losses(b, X, y, strata):
    parts = [(X[strata == s] @ b, y[strata == s]) for s in np.unique(strata)]
    return np.array([logsumexp([sum(c) for c in combinations(z, k.sum())]) - z @ k for z, k in parts])


def test_ordinal_matches_r(shared):
    formula, path, r = reference(shared, "09")
    fit = lk.fit(formula, path, order=[1, 2, 3, 4, 5])
    table = fit.table()
    assert list(table.index[2:]) == r["threshold_names"]
    assert_allclose(table.estimate, r["coef"] + r["thresholds"], rtol=1e-6)
    assert_allclose(table.std_error, r["se"] + r["threshold_se"], rtol=1e-5)
    assert_allclose(table[["conf_low", "conf_high"]][:2], r["ci_wald"], rtol=1e-5)
    for name in ("n", "loglik", "aic", "bic"):
        assert_allclose(getattr(fit.stats, name), r[name], rtol=1e-8)
    assert_allclose(fit.predict(path)[:10], r["fitted"], rtol=1e-6)
    assert_allclose(fit.evaluate(path).log_loss * 72, -r["loglik"])
    assert_allclose(fit.evaluate().log_loss * 72, -r["loglik"])
    assert list(fit.classify(path)[:4]) == [2, 2, 3, 3]
    assert len(fit.odds_ratios().filter(like="|", axis=0)) == 0


def test_conditional_matches_r(shared):
    formula, path, r = reference(shared, "10")
    fit = lk.fit(formula, path, strata="pooled_stratum")
    assert_allclose(fit.table().estimate, r["coef"], rtol=1e-8)
    assert_allclose(fit.table().std_error, r["se"], rtol=1e-7)
    assert_allclose([fit.stats.loglik, fit.stats.null_deviance / -2], [r["loglik"], r["null_loglik"]])
    assert fit.stats.n == r["n"]
    assert "Strata: 63" in str(fit)


@given(st.integers(0, 10**6))
def test_recursion_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    X, y, strata = rng.normal(size=(20, 3)), rng.integers(0, 2, 20), rng.integers(0, 4, 20)
    X[rng.random(X.shape) < 0.4], b = 0, rng.normal(size=3)
    family = Conditional(sparse.csr_array(X), y, strata, None)
    loss, gradient, hessian = family.sums(b, True)
    assert_allclose(loss, stratum_losses(b, X, y, strata).sum())
    assert_allclose(gradient, approx_fprime(b, lambda b: family.sums(b, False)[0]), atol=1e-5)
    assert_allclose(hessian, approx_fprime(b, lambda b: family.sums(b, False)[1]), atol=1e-5)


def test_one_large_stratum_is_fishers_odds_ratio():
    counts = [500, 200, 250, 550]
    x, y = np.repeat([1.0, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    table = lk.fit(x[:, None] + 1e9, y, strata=np.zeros(1500)).table()
    ratio = odds_ratio(np.reshape(counts, (2, 2))).statistic
    assert_allclose(table.estimate, np.log(ratio), rtol=1e-7)
    assert_allclose(table.std_error, nchypergeom_fisher(1500, 750, 700, ratio).var() ** -0.5, rtol=1e-6)


def test_ordinal_weights_offset_and_sandwiches(d):
    options = {"order": range(4), "offset": "u"}
    fit = lk.fit("grade ~ x", d, weights="w", **options)
    repeated = lk.fit("grade ~ x", d.loc[d.index.repeat(d.w)], **options)
    assert_allclose(fit.table(), repeated.table(), rtol=1e-6)
    assert_allclose(fit.stats.null_deviance, lk.fit("grade ~ 1", d, weights="w", **options).stats.deviance)
    theta, rows = fit.table().estimate.to_numpy(), (d[["x"]].to_numpy(), d.grade.to_numpy(), d.u.to_numpy())
    assert_allclose(-np.log(fit.predict(d)[d.index, d.grade]), ordinal_losses(theta, *rows))
    scores = approx_fprime(theta, ordinal_losses, 1e-7, *rows) * d.w.to_numpy()[:, None]
    assert_allclose(scores.sum(axis=0), 0, atol=1e-3)
    bread, sums = fit._solution.covariance[1:, 1:], pd.DataFrame(scores).groupby(d.set).sum().to_numpy()
    for errors, meat in ({"robust": "HC0"}, scores.T @ scores), ({"cluster": "set"}, sums.T @ sums * 40 / 39):
        table = lk.fit("grade ~ x", d, weights="w", **options, **errors).table()
        assert_allclose(table.std_error**2, np.diag(bread @ meat @ bread), rtol=1e-4)


def test_conditional_clusters_and_offset(d):
    plain = lk.fit("case ~ x", d, strata="set").table()
    b, rows = plain.estimate.to_numpy(), (d[["x"]].to_numpy(), d.case.to_numpy(), d.set.to_numpy())
    meat = (approx_fprime(b, stratum_losses, 1e-7, *rows) ** 2).sum() * 40 / 39
    clustered = lk.fit("case ~ x", d, strata="set", cluster="set").table()
    assert_allclose(clustered.std_error, plain.std_error**2 * meat**0.5, rtol=1e-5)
    assert_allclose(lk.fit("case ~ x", d, strata="set", offset=d.x).table().estimate, b - 1)


@pytest.mark.parametrize(("y", "options"), KINDS)
def test_profile_ends_cost_the_right_deviance(d, y, options):
    fit = lk.fit(f"{y} ~ x + g", d, **options)
    for end in fit.table(interval="profile").loc["x", ["conf_low", "conf_high"]]:
        held = lk.fit(f"{y} ~ g", d, offset=end * d.x, **options)
        assert_allclose(held.stats.deviance - fit.stats.deviance, 3.841458820694124, rtol=1e-6)


@pytest.mark.parametrize(("y", "options"), KINDS)
def test_aliased_columns(d, y, options):
    d["twice"], d["same"] = 2 * d.x + 1, (d.set * 0.1 if "strata" in options else 0.3)
    with pytest.warns(lk.CollinearityWarning) as caught:
        fit = lk.fit(f"{y} ~ same + x + twice + g", d, **options)
    assert caught[0].message.columns == ["same", "twice"]
    clean = lk.fit(f"{y} ~ x + g", d, **options)
    assert_allclose(fit.table().dropna(), clean.table(), rtol=1e-6)
    assert_allclose(fit.stats.aic, clean.stats.aic)


@pytest.mark.parametrize(("y", "options"), KINDS)
def test_separation_leaves_the_rest_right(d, y, options):
    d["rare"] = d.index.isin(d.index[d[y] == d[y].max()][:5]) * 1
    with pytest.warns(lk.SeparationWarning) as caught:
        table = lk.fit(f"{y} ~ x + rare + g", d, **options).table()
    assert caught[0].message.columns == ["rare"]
    assert table.estimate["rare"] == np.inf
    assert table.loc["rare"][1:].isna().all()
    assert_allclose(table.drop("rare"), lk.fit(f"{y} ~ x + g", d[d.rare == 0], **options).table(), rtol=1e-6)


@pytest.mark.parametrize(("y", "options"), KINDS)
def test_complete_separation(d, y, options):
    with pytest.warns(lk.SeparationWarning, match="Complete"):
        fit = lk.fit(f"{y} ~ x", d.assign(x=d[y] + d.u / 100), **options)
    assert np.isinf(fit.table().estimate).all()
    assert fit.stats.deviance == 0


def test_separation_at_one_cut_makes_the_later_thresholds_infinite(d):
    d["high"] = (d.grade >= 2) * 1
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("grade ~ high + x", d, order=range(4))
    assert list(np.isinf(fit.table().estimate)) == [True, False, False, True, True]
    halves = lk.fit("odd ~ high + x", d.assign(odd=d.grade % 2))
    assert_allclose(fit.table().loc["x"], halves.table().loc["x"], rtol=1e-6)
    assert_allclose(fit.evaluate(d).log_loss * 480, halves.stats.deviance)


@pytest.mark.filterwarnings("ignore::logitkit.SeparationWarning", "ignore::logitkit.CollinearityWarning")
@given(st.integers(0, 10**6), st.booleans())
def test_tiny_tables_reach_the_supremum(seed, ordinal):
    rng = np.random.default_rng(seed)
    X, strata = rng.integers(0, 3, (10, 4)) * 1.0, np.arange(10) // 5
    if ordinal:
        y = np.sort(np.r_[0:3, rng.integers(0, 3, 7)])
        X[:, 0] += y
        fit, start = lk.fit(X, y, order=[0, 1, 2]), [0, 0, 0, 0, -1, 1]
        loss = lambda theta: ordinal_losses(theta, X, y).sum()  # noqa: E731
    else:
        y = np.array([1, 0, 0, 1, 0, 1, 1, 0, 0, 1])
        fit, start = lk.fit(X, y, strata=strata), np.zeros(4)
        loss = lambda b: stratum_losses(b, X, y, strata).sum()  # noqa: E731
    assert all(isinstance(w, lk.SeparationWarning | lk.CollinearityWarning) for w in fit.warnings)
    assert_allclose(loss(fit._solution.coef[1:]), -fit.stats.loglik, atol=1e-6)
    with np.errstate(all="ignore"):
        assert not minimize(loss, start, options={"maxiter": 15}).fun < -fit.stats.loglik - 1e-6
    assert not (fit.table().std_error > 1e3).any()


def test_storage_and_labels_change_nothing(d):
    X = np.column_stack([d.x * (d.u > 0), d.g == "a"])
    for y, options in (d.grade, {"order": range(4)}), (d.case, {"strata": d.set}):
        assert_allclose(lk.fit(sparse.csr_array(X), y, **options).table(), lk.fit(X, y, **options).table())
    words = np.array(["none", "mild", "bad", "worst"])
    fit = lk.fit(X, words[d.grade], order=["None", "mild", "unused", "bad", "worst"])
    assert fit.classes == tuple(words)
    assert_allclose(fit.table(), lk.fit(X, d.grade, order=range(4)).table())
    assert_allclose(lk.fit(X, d.case, order=[0, 1]).predict(X), lk.fit(X, d.case).predict(X))


def test_idle_and_missing_strata_are_counted(d):
    d.loc[d.set < 3, "case"] = 0
    idle = (d.groupby("set").case.nunique() == 1).sum()
    fit = lk.fit("case ~ x", d.assign(set=d.set.where(d.set > 0)), strata="set")
    assert f"Strata: 39, of which {idle - 1} ({6 * idle - 6} rows)" in str(fit)
    assert fit.stats.n_dropped == 6
    with pytest.raises(ValueError, match="no probabilities"):
        fit.predict(d)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ("grade", {"order": [0, 1, 2]}, "is 3 in row"),
        ("grade", {"order": "0123"}, "must list"),
        ("grade", {"order": [0, 1, 1, 2, 3]}, "repeats"),
        ("grade", {"order": range(4), "penalty": 1}, "do not go together"),
        ("grade", {"order": range(4), "robust": "HC3"}, "leverage"),
        ("grade", {"strata": "set"}, "two classes"),
        ("case", {"strata": "u"}, "No stratum"),
        ("case", {"strata": "set", "weights": "w"}, "one row for each"),
        ("case", {"strata": "set", "cluster": "g"}, "several clusters"),
    ],
)
def test_refusals(d, y, options, message):
    with pytest.raises(ValueError, match=message):
        lk.fit(f"{y} ~ x", d, **options)


def test_ordinal_plots(d):
    from matplotlib.figure import Figure

    plot = lk.fit("grade ~ x + u + g", d, order=range(4)).plot
    for draw in plot.sigmoid, plot.boundary, plot.surface, plot.odds_ratios, plot.roc, plot.calibration:
        assert draw(ax=Figure().add_subplot()).has_data()


@pytest.mark.parametrize(
    ("y", "flag", "title"),
    [("grade", "--order=0,1,2,3", "Proportional"), ("case", "--strata=set", "Conditional")],
)
def test_command_line_and_report(d, tmp_path, y, flag, title):
    d.to_csv(tmp_path / "d.csv", index=False)
    command = [sys.executable, "-m", "logitkit", "fit", "d.csv", f"{y} ~ x + g", flag, "--report", "r.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith(title), done.stderr
    assert title in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(("y", "options"), KINDS)
def test_questions(d, y, options):
    small, big = (lk.fit(f"{y} ~ {right}", d, **options) for right in ("x", "x + g"))
    gain = small.stats.deviance - big.stats.deviance
    assert_allclose(big.anova().loc["g"][:2], [2, gain])
    assert_allclose(lk.compare(small, big).iloc[0, :2], [2, gain])
    assert_allclose(small.anova().statistic, small.stats.null_deviance - small.stats.deviance)
    assert_allclose(big.contrast({"g": "b"}, {"g": "a"}).iloc[0, :6], big.table().loc["g[T.b]"])
    assert big.vif().gvif.between(1, 1.2).all()
    clustered = lk.fit(f"{y} ~ x + g", d, cluster="set", **options)
    square = clustered.table().statistic["x"] ** 2
    assert_allclose(clustered.anova().statistic["x"], square)
    assert_allclose(lk.compare(lk.fit(f"{y} ~ g", d, **options), clustered).statistic, square)
    with pytest.raises(ValueError, match="differ in"):
        lk.compare(lk.fit(f"{y} ~ x", d), big)


@pytest.mark.filterwarnings("ignore::logitkit.SeparationWarning")
@pytest.mark.parametrize(("y", "options"), KINDS)
def test_contrasts_under_separation(d, y, options):
    d.loc[d.index[d[y] == 0][:5], "g"] = "A"
    fit, rest = (lk.fit(f"{y} ~ x + g", rows, **options) for rows in (d, d[d.g != "A"]))
    assert_allclose(fit.contrast({"g": "b"}, {"g": "a"}).iloc[0, :6], rest.table().loc["g[T.b]"], rtol=1e-6)
    assert fit.contrast({"g": "b"}, {"g": "A"}).estimate.item() == np.inf


def test_every_column_constant_within_strata(d):
    with pytest.warns(lk.CollinearityWarning, match="within strata"):
        fit = lk.fit("case ~ age", d.assign(age=d.set + 20), strata="set")
    assert fit.table().estimate.isna().all()
    assert_allclose(fit.stats.deviance, fit.stats.null_deviance)


def class_probabilities(theta, X, offset=0.0):
    z, edges = X @ theta[: X.shape[1]] + offset, np.r_[-np.inf, theta[X.shape[1] :], np.inf]
    return np.diff(expit(edges - z[:, None]))


def jacobian(function, theta, step=1e-4):
    steps = step * np.eye(len(theta))
    return np.array([(function(theta + h) - function(theta - h)) / (2 * step) for h in steps]).T


@pytest.mark.parametrize("errors", [{}, {"cluster": "set"}])
def test_ordinal_effects_follow_finite_differences_and_the_delta_method(d, errors):
    d["o"] = d.u / 3
    fit = lk.fit("grade ~ u + x * g", d, order=[0, 1, 2, 3], weights="w", offset="o", **errors)

    def mean(theta, **changes):
        e = d.assign(**changes)
        X = np.column_stack([e.u, e.x, e.g == "b", e.g == "c", e.x * (e.g == "b"), e.x * (e.g == "c")])
        return np.average(class_probabilities(theta, X, d.o.to_numpy()), 0, d.w)

    def effects(theta):
        slopes = [(mean(theta, **{v: d[v] + 1e-4}) - mean(theta, **{v: d[v] - 1e-4})) / 2e-4 for v in "ux"]
        return np.array([*slopes, *(mean(theta, g=g) - mean(theta, g="a") for g in "bc")]).T.ravel()

    theta, table = fit.table().estimate.to_numpy(), fit.effects()
    gradient, covariance = jacobian(effects, theta), fit._solution.covariance[1:, 1:]
    assert list(table.index) == [(k, term) for k in range(4) for term in ("u", "x", "g[T.b]", "g[T.c]")]
    assert_allclose(table.estimate, effects(theta), rtol=1e-6)
    assert_allclose(table.std_error, np.sqrt(np.diag(gradient @ covariance @ gradient.T)), rtol=1e-5)


def test_ordinal_effects_ignore_a_shift_storage_and_an_aliased_column(d):
    X, order = d[["x", "u"]].to_numpy(), {"order": [0, 1, 2, 3]}
    plain = lk.fit(X, d.grade, **order).effects()
    for other in (X + 1e8, sparse.csr_array(X)):
        assert_allclose(lk.fit(other, d.grade, **order).effects(), plain, rtol=1e-4)
    with pytest.warns(lk.CollinearityWarning):
        table = lk.fit(X[:, [0, 1, 0]], d.grade, **order).effects()
    assert_allclose(table.dropna(), plain, rtol=1e-6)


def test_an_ordinal_fit_of_two_classes_has_the_binary_effects_and_diagnostics(d):
    ordinal, binary = (lk.fit("case ~ x * g", d, weights="w", order=order) for order in ([0, 1], None))
    pd.testing.assert_frame_equal(ordinal.effects(), binary.effects(), rtol=1e-6)
    assert_allclose(ordinal.diagnostics().iloc[:, 2:], binary.diagnostics().iloc[:, 2:], rtol=1e-6)


def test_ordinal_effects_and_diagnostics_under_separation(d):
    d.loc[d.index[d.grade == 0][:5], "g"] = "z"
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("grade ~ x + g", d, order=[0, 1, 2, 3])
    rest, table = lk.fit("grade ~ x + g", d[d.g != "z"], order=[0, 1, 2, 3]), fit.effects()
    slope, level = (table.xs(term, level="term") for term in ("x", "g[T.z]"))
    assert_allclose(
        slope.iloc[:, :2], rest.effects().xs("x", level="term").iloc[:, :2] * 235 / 240, rtol=1e-6
    )
    assert_allclose(level.estimate, [1, 0, 0, 0] - fit.predict(d.assign(g="a")).mean(axis=0), rtol=1e-6)
    assert level.std_error.isna().all()
    by_rank = [1, 1, 1, 1, 1, 6 / 7]  # the infinite estimate counts in the divisor of the last column
    assert_allclose(fit.diagnostics()[d.g != "z"], rest.diagnostics() * by_rank, rtol=1e-5)


def test_ordinal_diagnostics_follow_each_rows_own_derivatives(d):
    fit = lk.fit("grade ~ x + u", d, order=[0, 1, 2, 3], weights="w")
    theta, table = fit.table().estimate.to_numpy(), fit.diagnostics()
    X, y, w = d[["x", "u"]].to_numpy(), d.grade.to_numpy(), d.w.to_numpy()

    def gradients(theta):
        return jacobian(lambda t: w * ordinal_losses(t, X, y), theta)

    hessians = jacobian(lambda t: gradients(t).T, theta)
    whole, p = hessians.sum(axis=0), class_probabilities(theta, X)
    steps = np.linalg.solve(whole - hessians, gradients(theta)[..., None])[..., 0]
    lower_less_higher = (p * np.sign(y[:, None] - np.arange(4))).sum(axis=1)
    assert_allclose(table.fitted, p[np.arange(240), y])
    assert_allclose((table.deviance_residual**2).sum(), fit.stats.deviance)
    assert_allclose(np.sign(table.pearson_residual), np.sign(lower_less_higher))
    assert_allclose(table.leverage, np.einsum("iab,ba->i", hessians, np.linalg.inv(whole)), rtol=1e-4)
    assert_allclose(table.cooks_distance, np.einsum("ia,ab,ib->i", steps, whole, steps) / 5, rtol=1e-4)


def test_conditional_diagnostics_follow_the_enumerated_likelihood(d):
    d.loc[:49, "set"] = 100 + np.arange(50) // 2  # strata of many sizes, some with one outcome only
    d = d[d.set != 3].reset_index(drop=True)
    fit = lk.fit("case ~ x + u", d, strata="set")
    b, table = fit.table().estimate.to_numpy(), fit.diagnostics()
    X, y, strata = d[["x", "u"]].to_numpy(), d.case.to_numpy(), d.set.to_numpy()
    fitted = np.zeros(len(d))
    for rows in d.groupby("set").indices.values():
        choices = [list(chosen) for chosen in combinations(rows, y[rows].sum())]
        odds = np.exp([(X[chosen] @ b).sum() for chosen in choices])
        for chosen, share in zip(choices, odds / odds.sum(), strict=True):
            fitted[chosen] += share
    scores = jacobian(lambda b: stratum_losses(b, X, y, strata), b)
    distances = np.einsum("sa,ab,sb->s", scores, fit._solution.covariance[1:, 1:], scores) / 2
    assert_allclose(table.fitted, fitted, atol=1e-12)
    assert_allclose(
        table.pearson_residual * np.sqrt(table.fitted * (1 - table.fitted)), y - fitted, atol=1e-9
    )
    assert_allclose(table.cooks_distance, distances[np.unique(strata, return_inverse=True)[1]], atol=1e-8)
    with pytest.raises(lk.OptionError, match="no probabilities"):
        fit.effects()

"""Trials, offsets, sandwich errors, Firth's method and profile intervals."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats

import logitkit as lk


@pytest.fixture
def d():
    random, n = np.random.default_rng(5), 120
    d = pd.DataFrame({"x": random.normal(size=n), "g": random.choice(list("abc"), n)})
    d = d.assign(o=random.normal(size=n), m=random.integers(1, 9, n), w=random.uniform(0.1, 2, n))
    p = stats.logistic.cdf(d.x + d.o)
    return d.assign(y=random.binomial(1, p), k=random.binomial(d.m, p), id=np.arange(n) // 4)


def one_row_a_trial(d):
    long = d.loc[d.index.repeat(d.m)]
    return long.assign(k=(long.groupby(level=0).cumcount() < long.k).astype(int))


@pytest.mark.parametrize("options", [{}, {"firth": True}, {"cluster": "id"}, {"penalty": 2, "l1_ratio": 0.5}])
def test_trials_are_repeated_rows(d, options):
    long = one_row_a_trial(d)
    grouped = lk.fit("k ~ x + g", d, trials="m", offset="o", **options)
    single = lk.fit("k ~ x + g", long, offset="o", **options)
    assert_allclose(grouped.table(), single.table(), rtol=1e-4 if "penalty" in options else 1e-6)
    assert_allclose(grouped.odds_ratios()[["n", "events"]], single.odds_ratios()[["n", "events"]])
    for evaluation in grouped.evaluate(), grouped.evaluate(d):
        assert evaluation.training
        assert_allclose(evaluation.log_loss, single.evaluate(long).log_loss, rtol=1e-6)


def test_paths_plots_and_report_take_trials_and_offset(d, tmp_path):
    fit = lk.fit("k ~ x + g", d, trials="m", offset="o", penalty="cv")
    path = lk.path("k ~ x + g", d, 0.0, 5, trials="m", offset="o")
    assert path.penalties.min() <= fit.penalty <= path.penalties.max()
    assert fit.plot.sigmoid("x").lines
    assert "Trials" in lk.fit("k ~ x + g", d, trials="m", offset="o").report(tmp_path / "r.html").read_text()


def test_prediction_needs_the_offset(d):
    X = d[["x"]].to_numpy()
    expected = sm.GLM(d.y, sm.add_constant(X), sm.families.Binomial(), offset=d.o).fit()
    named, bare = lk.fit("y ~ .", d[["y", "x", "o"]], offset="o"), lk.fit(X, d.y, offset=d.o)
    assert_allclose(named.predict(d), expected.fittedvalues, rtol=1e-7)
    assert_allclose(bare.predict(X, offset=d.o), expected.fittedvalues, rtol=1e-7)
    assert_allclose(bare.stats.null_deviance, expected.null_deviance)
    for fit, rows in (named, d[["x"]]), (bare, X):
        with pytest.raises(lk.DataError, match="offset"):
            fit.predict(rows)


@pytest.mark.parametrize("option", [{"robust": "HC1"}, {"robust": "HC3"}, {"cluster": "id"}])
def test_sandwiches_ignore_the_scale_of_weights(d, option):
    fits = [lk.fit("y ~ x", d, weights=d.w * scale, **option) for scale in (1, 1e-6, 1e6)]
    assert_allclose([fit.table() for fit in fits[1:]], [fits[0].table()] * 2, rtol=1e-6)
    assert "sampling weights" in str(fits[0])


def test_clusters_follow_dropped_rows(d):
    d.loc[[0, 1, 2, 3, 9, 50], "x"] = np.nan
    fit, rest = lk.fit("y ~ x", d, cluster="id"), d.dropna()
    model = sm.Logit(rest.y, sm.add_constant(rest.x))
    peer = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": rest.id, "use_correction": False})
    assert_allclose(fit.table().std_error, peer.bse * np.sqrt(29 / 28), rtol=1e-7)
    assert "G = 29 clusters, with the factor G/(G-1)" in str(fit)


@pytest.mark.parametrize("option", [{"robust": "HC0"}, {"robust": "HC3"}, {"cluster": "id"}])
def test_three_exposed_rows_with_no_event_get_no_p_value(d, option):
    d["exposed"] = d.index.isin(d.index[d.y == 0][[0, 10, 20]]).astype(int)
    with pytest.warns(lk.SeparationWarning, match="firth=True"):
        p = lk.fit("y ~ x + exposed", d, **option).table().p_value
    assert p.isna().tolist() == [False, False, True]


def test_a_sandwich_of_nothing_gives_no_p_value(d):
    with pytest.warns(lk.LogitkitWarning, match="too few clusters"):
        assert lk.fit("y ~ g", d, cluster="g").table().p_value.isna().all()


@pytest.mark.parametrize("labels", [("no", "yes"), ("no", "Yes"), ("No", "yes"), ("NO", "YES")])
@pytest.mark.parametrize("kind", [object, "category", "yes first"])
@pytest.mark.parametrize("first", [0, 1])
def test_yes_is_the_event(d, labels, kind, first):
    d = d.sort_values("y", ascending=not first)
    kind = pd.CategoricalDtype(labels[::-1]) if kind == "yes first" else kind
    d["said"] = d.y.map(dict(enumerate(labels))).astype(kind)
    said, x = d.said.tolist(), d.x.to_numpy()
    # These two number their categories as the rows bring them, which is no choice of the user's.
    polars = pl.DataFrame({"said": pl.Series(said, dtype=pl.Categorical), "x": x})
    for table in d, polars, pa.table({"said": pa.array(said).dictionary_encode(), "x": x}):
        assert_allclose(lk.fit("said ~ x", table).table(), lk.fit("y ~ x", d).table())


def test_firth_tests_match_their_intervals(d):
    d = d[:25].assign(y=lambda d: (d.x > 0).astype(int))
    fit, X = lk.fit("y ~ x + o", d, firth=True), sm.add_constant(d[["x", "o"]]).to_numpy()

    def loss(b):
        z = X @ b
        information = X.T * stats.logistic.pdf(z) @ X
        return (np.logaddexp(0, z) - d.y.to_numpy() * z).sum() - np.linalg.slogdet(information)[1] / 2

    table = fit.table("profile")
    for k, p in enumerate(table.p_value):
        held = optimize.minimize(lambda b, k=k: loss(np.insert(b, k, 0)), np.zeros(2)).fun
        assert_allclose(p, stats.chi2.sf(2 * (held - loss(table.estimate.to_numpy())), 1), rtol=1e-5)
    assert fit.table("profile", 1 - table.p_value["x"]).conf_low["x"] == pytest.approx(0, abs=1e-5)
    assert f"{table.conf_high['x']:.4f}" in str(fit)


def test_odds_ratios_have_reference_rows_and_counts(d):
    table = lk.fit("y ~ g + x", d, reference={"g": "b"}).odds_ratios("profile", 0.9)
    assert list(table.index) == ["g[b]", "g[T.a]", "g[T.c]", "x"]
    assert table.odds_ratio["g[b]"] == 1
    assert_allclose(table[["n", "events"]][:3], d.groupby("g").y.agg(["size", "sum"]).loc[list("bac")])
    assert lk.fit("y ~ 1", d).odds_ratios().empty


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ x", {"robust": "HC9"}, "HC3"),
        ("y ~ x", {"robust": "HC0", "cluster": "id"}, "together"),
        ("y ~ x", {"firth": True, "penalty": 1}, "together"),
        ("y ~ x", {"firth": True, "robust": "HC0"}, "together"),
        ("y ~ x", {"cluster": "id", "penalty": "cv"}, "together"),
        ("y ~ x", {"cluster": [1] * 120}, "single cluster"),
        ("g ~ x", {"firth": True}, "two classes"),
        ("g ~ x", {"offset": "o"}, "two classes"),
        ("m ~ x", {"trials": "k"}, r"'m' has \d successes in .*row"),
        ("w ~ x", {"trials": "m"}, "'w' must hold whole numbers"),
        ("y ~ x", {"trials": "w"}, "'w'.* whole numbers"),
        ("g ~ x", {"trials": "m"}, "count successes"),
        ("m ~ x", {"trials": "m"}, "both successes and failures"),
    ],
)
def test_refusals(d, formula, options, words):
    with pytest.raises(lk.InputError, match=words):
        lk.fit(formula, d, **options)


def test_no_profile_with_robust_errors(d):
    with pytest.raises(lk.OptionError, match="Profile"):
        lk.fit("y ~ x", d, robust="HC0").table("profile")


@pytest.mark.parametrize("options", [{}, {"order": [0, 1, 2]}])
def test_clusters_summed_in_turns_give_the_same_errors(options, monkeypatch):
    rng = np.random.default_rng(0)
    X, y, cluster = rng.normal(size=(200, 2)), rng.integers(3, size=200), rng.integers(23, size=200)
    at_once = lk.fit(X, y, cluster=cluster, **options).table()
    monkeypatch.setattr("logitkit.engine.peak._GROUP_SUMS", 30)
    np.testing.assert_allclose(lk.fit(X, y, cluster=cluster, **options).table(), at_once, rtol=1e-10)

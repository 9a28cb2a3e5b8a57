import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import logitkit as lk

rng = np.random.default_rng(1)
N = 300
DATA = pd.DataFrame({"x": rng.normal(size=N), "z": rng.normal(size=N), "g": rng.choice(list("abc"), N)})
DATA["y"] = (rng.logistic(size=N) < DATA.x - (DATA.g == "b")).astype(int)
WORDS = DATA.assign(y=np.where(DATA.y, "yes", "no"))
THREE = DATA.assign(y=np.where(DATA.y, rng.choice(["mid", "top"], N), "low"))
X, Y = DATA[["x", "z"]].to_numpy(), DATA.y.to_numpy()


def assert_same(first, second):
    assert_allclose(first.table(), second.table(), rtol=1e-7)
    assert_allclose(first.stats.deviance, second.stats.deviance)
    assert_allclose(first.stats.null_deviance, second.stats.null_deviance)


@pytest.mark.parametrize("formula", ["y ~ x*g + z", "y ~ 0 + g + x", "y ~ 1"])
def test_agrees_with_statsmodels(formula):
    fit, expected = lk.fit(formula, DATA), smf.logit(formula, DATA).fit(disp=False)
    table = fit.table(level=0.9).loc[expected.params.index]
    assert_allclose(table.estimate, expected.params, rtol=1e-7)
    assert_allclose(table[["conf_low", "conf_high"]], expected.conf_int(0.1), rtol=1e-6)
    assert_allclose([fit.stats.aic, fit.stats.bic], [expected.aic, expected.bic])
    assert_allclose(fit.predict(DATA), expected.predict(DATA), rtol=1e-7)


def test_every_kind_of_input_gives_one_answer():
    expected = lk.fit("y ~ x + z", DATA)
    assert_same(lk.fit("y ~ . - g", pl.from_pandas(DATA)), expected)
    assert_same(lk.fit(DATA[["x", "z"]], DATA.y), expected)
    assert_same(lk.fit(DATA[["x", "y", "z"]], "y"), expected)
    assert_same(lk.fit(X, Y[:, None]), expected)
    assert_same(lk.fit(X.tolist(), WORDS.y.tolist()), expected)
    assert_same(lk.fit(scipy.sparse.csr_array(X), Y == 1), expected)
    assert list(lk.fit(X, Y).table().index) == ["Intercept", "x0", "x1"]


@pytest.mark.parametrize("data", [DATA, THREE])
def test_penalty_is_one_over_c(data):
    fit = lk.fit("y ~ x + z", data, penalty=20)
    expected = LogisticRegression(C=1 / 20, solver="newton-cholesky", tol=1e-12).fit(X, data.y)
    assert list(fit.table()) == ["estimate"]
    assert_allclose(fit.table().estimate, np.c_[expected.intercept_, expected.coef_].ravel(), atol=1e-6)
    assert fit.to_dict()["stats"]["aic"] is None


def test_event_and_reference():
    estimate = lk.fit("y ~ x", WORDS).table().estimate
    assert_allclose(estimate, lk.fit("y ~ x", DATA).table().estimate)
    for options in {"event": "no"}, {"event": "No"}, {"reference": {"y": "yes"}}:
        fit = lk.fit("y ~ x", WORDS, **options)
        assert_allclose(fit.table().estimate, -estimate)
        assert "P(y = no)" in str(fit)
    assert list(lk.fit("y ~ C(g)", DATA, reference={"g": "b"}).table().index[1:]) == [
        "C(g)[T.a]",
        "C(g)[T.c]",
    ]
    assert lk.fit("y ~ x", THREE, reference={"y": "top"}).classes == ("top", "low", "mid")


def test_categoricals_keep_their_order_and_lose_unused_levels():
    data = WORDS.assign(y=WORDS.y.map({"no": "well", "yes": "ill"})).astype(
        {"g": pd.CategoricalDtype(list("zcab")), "y": pd.CategoricalDtype(["well", "?", "ill"])}
    )
    fit = lk.fit("y ~ g", data)
    assert fit.classes == ("well", "ill")
    assert list(fit.table().index) == ["Intercept", "g[T.a]", "g[T.b]"]


@pytest.mark.parametrize(("yes", "no"), [(["Yes", "yes ", "YES"], ["no", " No"]), (["Yes"], ["no"])])
def test_case_and_padding_of_labels_do_not_matter(yes, no):
    messy = DATA.assign(y=np.where(DATA.y, rng.choice(yes, N), rng.choice(no, N)))
    assert_same(lk.fit("y ~ x", messy), lk.fit("y ~ x", WORDS))


def test_an_outcome_may_be_a_condition():
    assert_same(lk.fit("I(y != 'low') ~ .", THREE), lk.fit("y ~ .", DATA))


def test_incomplete_rows_are_dropped_with_their_levels():
    data = WORDS.assign(unused=np.nan)
    data.loc[0, ["x", "g"]] = np.nan, "rare"
    data.loc[1, "g"] = None
    data.loc[2, "y"] = " "
    fit = lk.fit("y ~ scale(x) + g", data)
    assert_same(fit, lk.fit("y ~ scale(x) + g", WORDS[3:]))
    assert (fit.stats.n, fit.stats.n_dropped) == (N - 3, 3)
    assert "297 used, 3 dropped for missing values (g: 1, x: 1, y: 1)" in str(fit)


def test_weights_count_as_repeats():
    counts = np.random.default_rng(2).integers(0, 4, N)
    repeated = DATA.loc[DATA.index.repeat(counts)]
    data = DATA.assign(w=counts, y=np.where(counts, DATA.y, 7), g=np.where(counts, DATA.g, "weightless"))
    assert_same(lk.fit("y ~ .", data, weights="w"), lk.fit("y ~ .", repeated))
    assert_same(lk.fit(X, data.y, weights=counts), lk.fit("y ~ x + z", repeated))


def test_aliased_terms_are_nan():
    with pytest.warns(lk.CollinearityWarning) as caught:
        fit = lk.fit("y ~ x + I(2*x) + one + z", DATA.assign(one="same"))
    assert caught[0].message.columns == ["I(2 * x)", "one[same]"]
    assert fit.table().loc[["I(2 * x)", "one[same]"]].isna().all(axis=None)
    plain = lk.fit("y ~ x + z", DATA)
    assert_allclose(fit.table().dropna(), plain.table(), rtol=1e-7)
    assert_allclose(fit.stats.aic, plain.stats.aic)


def test_separated_terms_are_infinite_and_come_first_in_the_summary():
    data = DATA.assign(flag=(DATA.y == 0) & (DATA.index < 10))
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("y ~ x + flag", data)
    table = fit.table()
    assert table.estimate["flag"] == -np.inf
    assert table.loc["flag"].iloc[1:].isna().all()
    assert_allclose(table[:2], lk.fit("y ~ x", data[~data.flag]).table(), rtol=1e-6)
    assert str(fit).index("Warning") < str(fit).index("Rows:") < str(fit).index("-inf")
    saved = json.loads(json.dumps(fit.to_dict(), allow_nan=False))
    assert (saved["table"][2]["estimate"], saved["table"][2]["p_value"]) == ("-Infinity", None)
    assert "flag" in saved["warnings"][0]


def test_to_dict_holds_the_table():
    fit = lk.fit("y ~ x + g", THREE)
    rows = pd.DataFrame(json.loads(json.dumps(fit.to_dict()))["table"]).set_index(["class", "term"])
    pd.testing.assert_frame_equal(rows, fit.table())


def spoilt(name, row, value):
    data = DATA.astype({name: str}) if isinstance(value, str) else DATA.copy()
    data.loc[row, name] = value
    data.loc[0, "z"] = np.nan  # rows are named by their place before any is dropped
    return data


DATES = pd.date_range("2020-01-01", periods=30).repeat(10)


@pytest.mark.parametrize(
    ("first", "second", "options", "message"),
    [
        ("y ~ xx", DATA, {}, "no column 'xx'. Did you mean 'x'"),
        ("y ~ . - nothing", DATA, {}, "no column 'nothing'"),
        ("y ~ x", DATA[:0], {}, "no rows"),
        ("y ~ x", DATA[DATA.y == 1], {}, "only one class"),
        ("y ~ x", DATA.assign(x=np.nan), {}, "'x' is missing in 300 of 300"),
        ("y ~ x + z", spoilt("x", 7, np.inf), {}, "'x' holds infinity in row 7"),
        ("y ~ x + z", spoilt("x", 7, "n/a"), {}, "'x' holds numbers, but row 7 holds 'n/a'"),
        ("z ~ x", DATA, {}, "'z' looks continuous"),
        ("y ~ x", DATA.assign(y=(DATA.z * 30).astype(int)), {}, "looks continuous"),
        ("y ~ .", DATA.assign(who=[f"p{i}" for i in range(N)]), {}, "'who' looks like an identifier"),
        ("y ~ .", DATA.assign(loan_id=range(N)), {}, "'loan_id' looks like an identifier"),
        ("y ~ .", DATA.assign(day=DATES.astype(str)), {}, "'day' looks like dates"),
        ("y ~ .", DATA.assign(day=DATES), {}, "'day' holds datetime"),
        ("y ~ x", WORDS, {"event": "maybe"}, "Choose from 'no', 'yes'"),
        ("y ~ x", THREE, {"event": "top"}, "needs two classes"),
        ("y ~ x", DATA, {"event": 1, "reference": {"y": 1}}, "cannot be both"),
        ("y ~ x", DATA, {"reference": {"x": 1}}, r"Write C\(x\)"),
        ("y ~ g", DATA, {"reference": {"h": 1}}, "The factors are: 'g'"),
        ("y ~ g", DATA, {"weights": "x"}, "'x' cannot be negative"),
        ("y ~ x", DATA, {"penalty": -1}, "zero or more"),
        (DATA, "y ~ x", {}, "formula comes first"),
        ("y + x", DATA, {}, "no `~`|no column"),
        (X, Y[1:], {}, "300 rows but y has 299"),
        (X[:0], Y[:0], {}, "no rows"),
        (X, np.where(np.arange(N) == 4, np.nan, Y), {}, "row 4"),
        (np.where(X > 2, np.nan, X), Y, {}, "NaN"),
        (X, Y, {"weights": -np.ones(N)}, "negative"),
        (scipy.sparse.eye_array(N, 30_000), Y, {}, "Give a penalty"),
    ],
)
def test_bad_input_is_named(first, second, options, message):
    with pytest.raises(lk.InputError, match=message):
        lk.fit(first, second, **options)


def test_a_summary_needs_no_heavy_imports():
    code = """
import sys, logitkit as lk
assert "numpy" not in sys.modules
fit = lk.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]})
str(fit), fit.to_dict()
print(*{"pandas", "scipy.stats", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

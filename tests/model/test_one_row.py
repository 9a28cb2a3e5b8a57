import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import logitkit as lk
from logitkit.errors import ColumnWarning

rng = np.random.default_rng(0)
N = 900
DATA = pd.DataFrame(
    {
        "x": rng.uniform(1, 9, N),
        "u": rng.normal(size=N),
        "g": rng.choice(["a", "b", "c"], N, p=[0.5, 0.3, 0.2]),
        "k": rng.choice([1, 2, 7], N),
        "zip": rng.choice(["007", "010", "A1"], N),
        "w": rng.integers(0, 4, N),
        "y": rng.integers(0, 2, N),
        "three": rng.choice(["lo", "mid", "hi"], N),
    }
)
MODELS = [
    ("y ~ x + u + g + C(k) + zip", {}),
    ("y ~ 0 + g * C(k) * u", {"offset": "x"}),
    ("y ~ ns(x, 4) * g + bs(u, 5) + scale(k)", {}),
    ("y ~ cr(x, 3):poly(u, 2) + poly(x, k, degree=2)", {"penalty": 1.0}),
    ("y ~ log(x) + I(u**2 / x) + I(g == 'a') + I(k in [1, 7] and u > 0) + C(x // 3) + minimum(u, 1)", {}),
    ("three ~ x * g + sqrt(x) + C(k)", {}),
    ("three ~ x * g + u", {"order": ["lo", "mid", "hi"]}),
    ("y ~ x + g", {"order": [0, 1]}),
]
ODD = st.sampled_from([None, np.nan, np.inf, 0, True, "2.5", np.float32(1.1)])
NUMBERS = st.one_of(*[st.floats(-3, 12).map(lambda x: round(x, 3)) for _ in range(5)], ODD)
ROWS = st.fixed_dictionaries(
    {
        "x": NUMBERS,
        "u": NUMBERS,
        "g": st.sampled_from(["a", "b", "c", "a", "b", "new", None, np.nan]),
        "k": st.sampled_from([1, 2, 7, 2.0, "7", "007", 3, None]),
        "zip": st.sampled_from(["007", "A1", 7, 10.0, "7"]),
    }
)


@cache
def model_of(number):
    formula, options = MODELS[number]
    return lk.fit(formula, DATA, **options).model


def outcome(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return call(*arguments, **options), [str(w.message) for w in caught if w.category is ColumnWarning]


@pytest.mark.parametrize("number", range(len(MODELS)))
@given(row=ROWS, unseen=st.sampled_from(["missing", "average"]))
def test_one_row_agrees_with_a_table_of_it(number, row, unseen):
    model = model_of(number)
    one, said = outcome(model.predict_one, row, unseen=unseen)
    many, expected = outcome(model.predict, {name: [x] for name, x in row.items()}, unseen=unseen)
    assert_allclose(one, many[0], rtol=0, atol=1e-12)
    assert said == expected


@pytest.mark.parametrize("number", range(len(MODELS)))
def test_ordinary_rows_take_the_short_route(number):
    model, rows = model_of(number), DATA[:60]
    found = [model._row_scorer(row, row["x"] * bool(model.offset)) for row in rows.to_dict("records")]
    assert_allclose(found, model.predict(rows), rtol=0, atol=1e-12)


def test_mixes_are_weighted_shares():
    fit = lk.fit("y ~ g + x", DATA, weights="w", reference={"g": "c"})
    shares = DATA.groupby("g").w.sum() / DATA.w.sum()
    assert fit.model.mixes == {"g": pytest.approx(tuple(shares[["c", "a", "b"]]))}


def test_unseen_levels_take_the_mean_log_odds_in_interactions_too():
    fit = lk.fit("y ~ g * C(k) * u + g:ns(x, 2)", DATA)
    g, k = DATA.g.value_counts(normalize=True), DATA.k.value_counts(normalize=True)
    row = {"u": 0.4, "x": 3.0}
    z = pd.DataFrame(
        {b: {a: logit(fit.predict_one(row | {"g": a, "k": b})) for a in g.index} for b in k.index}
    )
    new = pd.DataFrame({"g": ["new", "b", "new", "a"], "k": [2, 99, 99, 7], **row})
    expected = [g @ z[2], z.loc["b"] @ k, g @ z @ k, z.loc["a", 7]]
    assert_allclose(fit.predict(new, unseen="average"), expit(expected), rtol=1e-10)
    assert None not in fit.classify(new, unseen="average")
    with pytest.warns(ColumnWarning, match="g is missing in 1"):
        assert np.isnan(fit.predict_one(row | {"g": None, "k": 2}, unseen="average"))


def test_numbers_and_text_find_each_other():
    one, row = model_of(0).predict_one, {"x": 2, "u": 0, "g": "a", "k": 7, "zip": "007"}
    assert one(row | {"k": "007", "zip": 7}) == pytest.approx(one(row), abs=1e-15)
    with pytest.warns(ColumnWarning, match="new to the model"):
        assert np.isnan(one(row | {"zip": "07"}))


def test_arrays_pickles_and_refusals():
    X = DATA[["x", "u"]].to_numpy()
    fit = lk.fit(X, DATA.y)
    for row in (X[0], list(X[0]), {"x0": X[0, 0], "x1": X[0, 1]}):
        assert fit.predict_one(row) == pytest.approx(fit.predict(X)[0], abs=1e-14)
    assert pickle.loads(pickle.dumps(fit.model)).predict_one(X[0]) == fit.predict_one(X[0])
    with pytest.raises(lk.DataError, match="3 columns"):
        fit.predict_one([1, 2, 3])
    with pytest.raises(lk.DataError, match="no column 'u'"):
        model_of(0).predict_one({"x": 1})
    with pytest.raises(lk.DataError, match="use `predict`"):
        model_of(0).predict_one(DATA)
    with pytest.raises(lk.OptionError, match="unseen"):
        fit.predict_one(X[0], unseen="mean")
    with pytest.raises(lk.OptionError, match="conditional"):
        lk.fit("y ~ x", DATA.assign(s=np.arange(N) // 4), strata="s").predict_one({"x": 1})

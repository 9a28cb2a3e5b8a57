import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitkit as lk


def sample(rows=200):
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"x": rng.uniform(1, 5, rows), "k": rng.integers(1, 4, rows)})
    return data.assign(y=np.where(rng.logistic(size=rows) < data.x - 3, "yes", "no"))


DATA = sample()


@pytest.fixture(scope="module")
def model():
    return lk.fit("y ~ ns(log(x), 2) + C(k)", DATA).model


def test_columns_are_matched_by_name_and_levels_by_value(model):
    expected = model.predict(DATA)[:3]
    for kind in float, str, "category":
        assert_allclose(model.predict(DATA[:3].astype({"k": kind})[["y", "k", "x"]]), expected)
    assert model.predict(DATA[:0]).shape == (0,)


def test_rows_that_cannot_be_scored_get_nan_and_are_counted(model):
    new = {"x": [2, None, 2, 2, -1, np.inf], "k": [1, 1, 9, None, 1, 1]}
    with pytest.warns(lk.LogitkitWarning, match=r"5 of 6 rows.*new to the model \(9\)") as caught:
        assert np.isnan(model.predict(new)).tolist() == [False] + [True] * 5
        assert model.classify(new).tolist() == ["no"] + [None] * 5
    assert caught[0].message.columns == ["x", "k"]
    assert {warning.filename for warning in caught} == {__file__}


def test_a_comparison_does_not_hide_a_missing_value():
    fit = lk.fit("y ~ I(x > 3) + I(k in [2])", DATA)
    with pytest.warns(lk.LogitkitWarning, match="2 of 3"):
        assert np.isnan(fit.predict({"x": [None, 1, 1], "k": [1, None, 1]})).tolist() == [True, True, False]


def test_classify(model):
    assert (
        model.classify(DATA, threshold=0.3).tolist()
        == np.where(model.predict(DATA) >= 0.3, "yes", "no").tolist()
    )
    with pytest.raises(lk.OptionError, match="from 0 to 1"):
        model.classify(DATA, threshold=30)


def test_several_classes():
    fit = lk.fit("k ~ x", DATA, reference={"k": 3})
    p = fit.predict(DATA)
    assert_allclose(p.mean(axis=0), [(DATA.k == k).mean() for k in (3, 1, 2)])
    assert fit.classify(DATA).tolist() == [fit.classes[i] for i in p.argmax(axis=1)]


def test_arrays_are_matched_by_position():
    X = DATA[["x", "k"]].to_numpy()
    fit = lk.fit(X, DATA.y)
    assert_allclose(fit.predict({"x1": X[:, 1], "x0": X[:, 0]}), fit.predict(X))
    with pytest.raises(lk.DataError, match="1 columns, but the model was fitted on 2"):
        fit.predict(X[:, :1])
    with pytest.warns(lk.LogitkitWarning, match="row 1"):
        assert np.isnan(fit.predict([[1, 1], [np.nan, 1]])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"x": [1]}, "no column 'k'"),
        ({"x": ["1", "two"], "k": [1, 1]}, "row 1 holds 'two'"),
        ([[1, 1]], "table"),
    ],
)
def test_bad_rows_are_named(model, new, message):
    with pytest.raises(lk.DataError, match=message):
        model.predict(new)


def test_a_model_holds_no_rows(model):
    larger = lk.fit("y ~ ns(log(x), 2) + C(k)", sample(5000)).model
    assert len(pickle.dumps(larger)) < len(pickle.dumps(model)) + 100
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(DATA), model.predict(DATA))

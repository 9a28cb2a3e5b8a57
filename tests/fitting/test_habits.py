"""What people who come from R, statsmodels or scikit-learn type first."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitkit as lk

rng = np.random.default_rng(0)
D = pd.DataFrame({"x": rng.normal(size=300), "u": rng.normal(size=300), "g": rng.choice(["a", "b"], 300)})
D = D.assign(y=(D.x + rng.logistic(size=300) > 0).astype(int), k=rng.integers(3, size=300))
X = D[["x", "u"]]


@pytest.fixture(scope="module")
def fit():
    return lk.fit("y ~ g * x", D)


@pytest.mark.parametrize(
    "call", [lambda *a, **k: lk.fit(*a, **k).table(), lambda *a, **k: lk.path(*a, **k).coefficients]
)
def test_arguments_by_name(call):
    f, expected = "y ~ x + u", call("y ~ x + u", D)
    for got in call(formula=f, data=D), call(f, data=D), call(X=X, y=D.y), call(X, y=D.y), call(X, D.y):
        assert_allclose(got, expected, atol=1e-9)
    for wrong in {}, {"formula": f, "X": X}, {"X": X, "data": D}, {"formula": f, "y": D.y}:
        with pytest.raises(lk.OptionError, match="formula"):
            call(**wrong)


@pytest.mark.parametrize(
    ("formula", "options"), [("y ~ x + g", {"offset": "u"}), ("k ~ x", {}), ("k ~ x", {"order": [0, 1, 2]})]
)
def test_predict_alone_gives_the_fitted_probabilities(formula, options):
    fit = lk.fit(formula, D.assign(x=D.x.where(D.index > 0)), **options)
    assert_allclose(fit.predict(), fit.predict(D[1:]))


def test_a_conditional_fit_has_no_fitted_probabilities():
    with pytest.raises(lk.OptionError, match="conditional"):
        lk.fit("y ~ x", D, strata=np.arange(300) // 5).predict()


def test_other_libraries_names_point_to_ours(fit):
    for name, words in ("params", "table"), ("predict_proba", r"predict\(\)"), ("nonsense", "no attribute"):
        with pytest.raises(AttributeError, match=words):
            getattr(fit, name)
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


def test_the_summary_reads_well(fit):
    assert repr(fit.summary()) == str(fit)
    assert f"y = 1 in {D.y.sum()} (" in str(fit)
    bounded = lk.fit("y ~ x + u + k", D, bounds={"x": (0, None), "u": (None, 0), "k": (-1, 1)})
    assert "x >= 0, u <= 0, -1 <= k <= 1" in str(bounded)
    for width in range(20, 45):
        names = [letter * width for letter in "pqrs"]
        with pytest.warns(lk.CollinearityWarning):
            text = str(lk.fit("y ~ " + " + ".join(names), D.assign(**dict.fromkeys(names, D.g))))
        assert all(f"{name} = a" in text for name in names)


def test_contrasts_at_several_values_print_their_odds_ratios(fit):
    table = fit.contrast({"g": "b"}, {"g": "a"}, at={"x": [0, 4]})
    b = fit.table().estimate
    assert_allclose(table.odds_ratio, np.exp(b["g[T.b]"] + np.array([0, 4]) * b["g[T.b]:x"]))
    with pd.option_context("display.max_columns", 4):
        assert set(table.columns) <= set(repr(table).split())
    with pytest.raises(lk.OptionError, match="no value"):
        fit.contrast({"g": "b"}, {"g": "a"}, at={"x": []})


def test_mistakes_name_the_mend(fit, tmp_path):
    with pytest.raises(lk.OptionError, match="use `cluster`"):
        lk.fit("y ~ x", D, groups="k")
    for names in ["k"], ["k", "g"]:
        with pytest.raises(lk.DataError, match=r"Only one grouping.*cluster='k'"):
            lk.fit("y ~ x", D, cluster=names)
    with pytest.raises(lk.DataError, match="Evaluating needs the outcome"):
        fit.evaluate(D.drop(columns="y"))
    with pytest.raises(lk.OptionError, match=r"'r\.html'"):
        fit.report(tmp_path / "r.pdf")
    assert not list(tmp_path.iterdir())
    with pytest.warns(lk.SeparationWarning, match=r"logitkit\.fit\(X, y, firth=True\)"):
        lk.LogisticRegression(penalty=None).fit(X, X.x > 0)


def test_a_tiny_p_value_is_not_shown_as_zero(fit):
    assert "<0.0001" in str(fit.evaluate(D.assign(y=1 - D.y)))

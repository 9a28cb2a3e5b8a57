"""Penalties and bounds by name."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import logitkit as lk

rng = np.random.default_rng(4)
DATA = pd.DataFrame({"a": rng.normal(size=300), "b": rng.normal(size=300), "g": rng.integers(3, size=300)})
DATA["y"] = (rng.logistic(size=300) < DATA.a - DATA.b + 0.5 * DATA.g).astype(int)


def test_fits_and_paths_agree_with_glmnet(shared):
    case = json.loads((shared / "reference" / "13_glmnet_biopsy.json").read_text())
    inputs = case["formula"], shared / "data" / case["data"]
    penalties = np.array(case["options"]["lambda"]) * case["expected"]["n"]
    for expected in case["expected"]["fits"]:
        options = {"l1_ratio": expected["alpha"], "standardize": expected["standardize"]}
        path = lk.path(*inputs, penalties=penalties, **options)
        fits = [lk.fit(*inputs, penalty=penalty, **options).table().estimate for penalty in penalties]
        for coef in (path.coefficients.T, fits):
            assert_allclose(coef, expected["coef"], atol=1e-5)
            assert np.array_equal(np.array(coef) == 0, np.array(expected["coef"]) == 0)
        assert path.n_nonzero.tolist() == expected["n_nonzero"]


def test_a_bound_that_binds_gives_the_fit_without_the_term(tmp_path):
    fit = lk.fit("y ~ a + b", DATA, bounds={"b": (0, None), "a": (0, None)})
    assert list(fit.table()) == ["estimate"]
    assert_allclose(fit.table().estimate, [*smf.logit("y ~ a", DATA).fit(disp=0).params, 0], atol=1e-6)
    told = json.loads(json.dumps(fit.to_dict(), allow_nan=False))["penalty"]
    assert (told["at_bound"], told["n_zero"], told["cv"]) == (["b"], 1, None)
    assert "At a bound: b." in str(fit)
    assert "At a bound: b." in fit.report(tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("factors", "free"),
    [
        ({"g": 0}, ["C(g)[T.1]", "C(g)[T.2]"]),
        ({"C(g)[T.1]": 1, "C(g)": 0}, ["C(g)[T.2]"]),
        ({"a": 0}, ["a"]),
        ({"b : a": 0}, ["a:b"]),
    ],
)
def test_names_cover_their_columns(factors, free):
    table = lk.fit("y ~ a * b + C(g)", DATA, penalty=1e4, l1_ratio=1, penalty_factors=factors).table()
    assert list(table.index[table.estimate != 0]) == ["Intercept", *free]


def test_a_basis_and_an_array_take_names():
    fit = lk.fit("y ~ poly(a, degree=3) + b", DATA, bounds={"a": (0, 0)})
    assert (fit.table().estimate != 0).tolist() == [True, False, False, False, True]
    fit = lk.fit(DATA[["a", "b"]].to_numpy(), DATA.y, bounds={"x0": (None, 0.25)})
    assert fit.table().estimate["x0"] == 0.25


def test_a_bounded_multinomial_fit_lists_every_class():
    fit = lk.fit("g ~ a + y", DATA, bounds={"y": (-0.1, 0.1)})
    assert fit.table().estimate.xs("y", level="term").abs().max() == 0.1
    assert len(fit.table()) == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": -1}, "zero or more"),
        ({"penalty": "l1"}, "number or 'cv'"),
        ({"penalty": 1, "l1_ratio": 1.5}, "l1_ratio"),
        ({"l1_ratio": 1}, "there is none"),
        ({"bounds": {"a": (1, 0)}}, "'a' are crossed"),
        ({"bounds": {"a": 0}}, "lower, upper"),
        ({"bounds": {"a": (np.nan, 1)}}, "lower, upper"),
        ({"bounds": {"aa": (0, 1)}}, "Did you mean 'a'"),
        ({"bounds": {"Intercept": (0, 1)}}, "always free"),
        ({"bounds": (0, 1)}, "must map"),
        ({"penalty": 1, "penalty_factors": {"a": -1}}, "factor of 'a'"),
        ({"penalty": "cv", "penalty_factors": {"a": 0, "b": 0}}, "No term is penalised"),
        ({"penalty": 1, "cv": 5}, "to be 'cv'"),
        ({"penalty": "cv", "cv": 1}, "2 or more"),
        ({"penalty": "cv", "cv": 4, "groups": "g"}, "at least 4 groups"),
        ({"penalty": "cv", "groups": [1, 2]}, "300 rows"),
        ({"penalty": "cv", "groups": [1, None, 2] * 100}, "missing in row 1"),
        ({"penalty": "cv", "groups": "y"}, "No fold"),
        ({"penalty": "cv", "rule": "best"}, "'1se'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lk.InputError, match=message):
        lk.fit("y ~ a + b", DATA, **options)

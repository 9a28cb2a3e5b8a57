"""Fits of real data against R's answers."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitkit as lk


def load(shared, number):
    case = json.loads(next((shared / "reference").glob(f"{number}_*.json")).read_text())
    return case["formula"], shared / "data" / case["data"], case["options"], case["expected"]


def check_table(fit, expected):
    for ours, theirs in {"estimate": "coef", "std_error": "se", "statistic": "z", "p_value": "p"}.items():
        # A p-value's relative error is z squared times that of z, so one near zero is compared absolutely.
        near_zero = 1e-50 * (ours == "p_value")
        assert_allclose(fit.table()[ours], np.ravel(expected[theirs]), 1e-8, near_zero, err_msg=ours)
    for name in expected.keys() & vars(fit.stats).keys():
        assert_allclose(getattr(fit.stats, name), expected[name], rtol=1e-8, err_msg=name)


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05", "06", "11"])
def test_binary(shared, number):
    formula, path, options, expected = load(shared, number)
    fit = lk.fit(formula, path, **{name: options.get(name) for name in ("weights", "trials", "offset")})
    assert fit.classes[1] == options.get("event", 1)
    check_table(fit, expected)
    assert_allclose(fit.table()[["conf_low", "conf_high"]], expected["ci_wald"], rtol=1e-8)
    if "ci_profile" in expected:
        assert_allclose(fit.table("profile")[["conf_low", "conf_high"]], expected["ci_profile"], rtol=1e-8)
    if "rows" in expected:
        assert_allclose(fit.predict(pd.read_csv(path).iloc[expected["rows"]]), expected["fitted"], rtol=1e-8)


@pytest.mark.parametrize("kind", ["hc0", "hc1", "hc3", "cluster"])
def test_sandwich(shared, kind):
    formula, path, options, expected = load(shared, "06")
    option = {"cluster": options["cluster"]} if kind == "cluster" else {"robust": kind.upper()}
    assert_allclose(lk.fit(formula, path, **option).table().std_error, expected[f"se_{kind}"], rtol=1e-8)


def test_firth(shared):
    formula, path, _, expected = load(shared, "07")
    fit = lk.fit(formula, path, firth=True)
    check_table(fit, expected)
    assert_allclose(fit.table()[["conf_low", "conf_high"]], expected["ci_wald"], rtol=1e-8)
    assert_allclose(fit.predict(path)[:10], expected["fitted"], rtol=1e-8)


def test_multinomial(shared):
    formula, path, _, expected = load(shared, "08")
    fit = lk.fit(formula, path)
    assert list(fit.classes) == expected["classes"]
    assert fit.table().index[7] == ("parttime", "Intercept")
    check_table(fit, expected)
    assert_allclose(fit.predict(path)[:10], expected["fitted"], rtol=1e-8)


@pytest.mark.parametrize("right", [None, "ns(extraversion, knots=[10, 13, 15]) + neuroticism + sex"])
def test_spline(shared, right):
    formula, path, _, expected = load(shared, "14")
    fit = lk.fit(f"volunteer ~ {right}" if right else formula, path)
    assert len(fit.table()) == expected["n_coef"]
    assert_allclose(fit.stats.deviance, expected["deviance"], rtol=1e-8)
    assert_allclose(fit.predict(path), expected["fitted"], rtol=1e-8)


def test_exam_scores(shared):
    paths = shared / "data/ex4x.dat", shared / "data/ex4y.dat"
    for fit in lk.fit(*paths), lk.fit(*map(str, paths)), lk.fit(*map(np.loadtxt, paths)):
        assert all(number in str(fit) for number in ("-16.3787", "0.1483", "0.1589"))
        assert_allclose(1 - fit.predict([[20, 80]]), 0.668022, atol=1e-6)

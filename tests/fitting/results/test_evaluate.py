from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, roc_auc_score

import logitkit as lk


@pytest.fixture
def loans():
    return pd.read_csv(Path(__file__).parents[3] / "examples" / "loans.csv").dropna()


@pytest.mark.parametrize("penalty", [None, 2.0])
@pytest.mark.parametrize("outcome", ["default", "home", "I(debt_ratio > 0.3)"])
def test_training_rows_are_known_in_any_order(loans, outcome, penalty):
    loans["w"] = np.arange(len(loans)) % 3
    fit = lk.fit(f"{outcome} ~ income + region", loans, weights="w", penalty=penalty)
    again = fit.model.evaluate(loans[::-1])
    assert again.training and fit.evaluate().training
    assert again.n_dropped == fit.evaluate().n_dropped == fit.stats.n_dropped
    assert_allclose(again.auc, fit.evaluate().auc)
    assert not fit.evaluate(loans.assign(income=loans.income + 1)).training


def test_separated_training_rows_are_known_in_any_order():
    data = pd.DataFrame({"x": range(8), "y": [0] * 4 + [1] * 4})
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("y ~ x", data)
    assert fit.evaluate(data[::-1]).training
    assert not fit.evaluate(data.assign(x=data.x + 0.1)).training


def test_arrays_and_costs(loans):
    X, y = loans[["income", "age"]].to_numpy(np.float32), loans.default.to_numpy()
    fit = lk.fit(X, y, weights=loans.debt_ratio + 1)
    named = {"false_negative": 4, "false_positive": 1}
    for e in fit.evaluate(X, y, (1, 4)), fit.evaluate((X, y), named), fit.evaluate((X, y), costs=[1, 4]):
        assert (e.training, e.threshold) == (True, 0.2)
        assert_allclose(e.log_loss, log_loss(y, fit.predict(X)))
    assert lk.fit("default ~ age", loans).evaluate(loans, (1, 4)).threshold == 0.2
    with pytest.raises(lk.DataError, match="labels"):
        fit.evaluate(X)


def test_equal_rows_tie(loans):
    fit = lk.fit("default ~ home + region + I(age > 40)", loans)
    assert_allclose(fit.evaluate().auc, roc_auc_score(loans.default, fit.predict(loans).round(10)))


def test_unscored_rows_are_counted_and_unknown_labels_refused(loans):
    fit = lk.fit("default ~ home", loans)
    new = {"home": ["own", "boat", "rent", "rent"], "default": ["NO ", "no", None, "yes"]}
    with pytest.warns(lk.LogitkitWarning, match="boat"):
        e = fit.evaluate(new)
    assert (e.n, e.n_dropped, e.training) == (2, 2, False)
    with pytest.raises(lk.DataError, match="'default' is 'maybe' in row 1"):
        fit.evaluate({"home": ["own", "own"], "default": ["no", "maybe"]})


def test_odds_ratios_agree_with_statsmodels(loans):
    peer = smf.logit("y ~ home + age", loans.assign(y=(loans.default == "yes") * 1)).fit(disp=0)
    expected = np.column_stack([np.exp(peer.params), np.exp(peer.conf_int()), peer.pvalues])[1:]
    assert_allclose(lk.fit("default ~ home + age", loans).odds_ratios().iloc[1:, :4], expected, rtol=1e-6)
    assert list(lk.fit("home ~ age", loans, penalty=1).odds_ratios().index.unique("term")) == ["age"]

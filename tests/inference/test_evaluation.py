import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from scipy.stats import ks_2samp
from sklearn import metrics

import logitkit as lk
from logitkit.inference import Evaluation
from logitkit.inference.evaluation.calibration import intercept
from logitkit.inference.evaluation.ranking import Ranking


@pytest.mark.parametrize("split", ["train", "test"])
def test_metrics_match_r(shared, split):
    case = json.loads((shared / "reference/12_metrics_pima.json").read_text())
    data, expected = pd.read_csv(shared / "data" / case["data"]), case["expected"][split]
    e = lk.fit(case["formula"], data[data.split == "train"]).evaluate(data[data.split == split])
    assert e.training == (split == "train") == ("training rows" in repr(e))
    for name in expected:
        if not name.startswith(("hl_", "calibration_joint")):
            assert_allclose(getattr(e, name), expected[name], rtol=1e-7, atol=1e-9, err_msg=name)
    assert_allclose(e.calibration[:3], [expected[f"hl_{k}"] for k in ("size", "observed", "expected")])
    df = 8 if e.training else 10
    assert_allclose(e.hosmer_lemeshow, [expected["hl_statistic"], df, expected[f"hl_p_df{df}"]])


def tied(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=60).round(seed % 3)
    y = rng.random(60) < expit(z)
    return y.astype(int), z, rng.integers(0, 4, 60)


@given(st.integers(0, 10_000))
def test_ties_and_weights_agree_with_scikit_learn_and_with_repeated_rows(seed):
    y, z, counts = tied(seed)
    e = Evaluation(y, z, counts.astype(float), costs=(1, 3))
    y, z = y.repeat(counts), z.repeat(counts)
    p = expit(z)
    assert_allclose(e.auc, metrics.roc_auc_score(y, p))
    assert_allclose(e.log_loss, metrics.log_loss(y, p))
    assert_allclose(e.brier, metrics.brier_score_loss(y, p))
    assert_allclose(e.average_precision, metrics.average_precision_score(y, p))
    assert_allclose(e.ks, ks_2samp(p[y == 0], p[y == 1], method="asymp").statistic)
    assert_allclose(e.roc, metrics.roc_curve(y, p, drop_intermediate=False))
    assert_array_equal(e.confusion, metrics.confusion_matrix(y, p >= 0.25))
    assert_array_equal(e.confusion, e.confusion_at(0.25))

    def cost(t):
        return np.mean(np.where(p >= t, 1 - y, 3 * y))

    assert_allclose([e.best_cost, cost(e.best_threshold)], min(map(cost, [*p, 1])))
    repeated = Evaluation(y, z)
    for name in ("auc_se", "calibration", "calibration_slope", "calibration_intercept", "hosmer_lemeshow"):
        assert_allclose(getattr(e, name), getattr(repeated, name), atol=1e-8, err_msg=name)


def test_several_classes():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(200, 4))
    y, p = (z + rng.gumbel(size=z.shape)).argmax(axis=1), softmax(z, axis=1)
    e = Evaluation(y, z)
    assert_allclose(e.auc, metrics.roc_auc_score(y, p, multi_class="ovr"))
    assert_allclose(e.by_class[2].auc, metrics.roc_auc_score(y == 2, p[:, 2]))
    assert_allclose(e.log_loss, metrics.log_loss(y, p))
    assert_allclose(e.brier, ((p - np.eye(4)[y]) ** 2).sum(axis=1).mean())
    assert_array_equal(e.confusion, metrics.confusion_matrix(y, p.argmax(axis=1)))
    assert "Mean AUC" in repr(e)
    assert len(json.loads(json.dumps(e.to_dict(), allow_nan=False))["by_class"]) == 4
    with pytest.raises(lk.OptionError, match="by_class"):
        _ = e.roc


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_keeps_the_measures_that_exist(label):
    e = Evaluation(np.full(3, label), np.zeros(3))
    body = json.loads(json.dumps(e.to_dict(), allow_nan=False))
    assert (body["auc"], body["calibration_slope"], body["brier"]) == (None, None, 0.25)
    assert "one class" in repr(e)


def test_a_confident_mistake_is_not_clipped():
    e = Evaluation(np.array([0, 1, 1]), np.array([900.0, 1000.0, 800.0]))
    assert (e.log_loss, e.auc) == (300, 0.5)
    assert "Log loss" in repr(e)


@pytest.mark.parametrize("costs", [(1,), (0, 0), (-1, 2), (1, np.nan), "15", 3, {"fp": 1, "miss": 2}])
def test_bad_costs(costs):
    with pytest.raises(lk.OptionError, match="false positive"):
        Evaluation(np.array([0, 1]), np.zeros(2), costs=costs)


@pytest.mark.parametrize(("spread", "centre"), [(0, 2), (1, 0), (1, -800), (30, 40), (300, 0)])
def test_the_calibration_intercept_balances_the_events_however_far_off(spread, centre):
    from scipy.optimize import brentq
    from scipy.special import expit

    rng = np.random.default_rng(0)
    z, y = rng.normal(centre, spread, 500), rng.random(500) < 0.2
    expected = brentq(lambda shift: expit(z + shift).sum() - y.sum(), -1e4, 1e4, xtol=1e-13)
    assert intercept(Ranking.of(y, z, None))[0] == pytest.approx(expected, abs=1e-10)

import numpy as np
import pytest

import logitkit as lk


def test_binned_residuals_show_a_missing_curve(ax):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 3000)
    fit = lk.fit("y ~ x", {"x": x, "y": rng.logistic(size=3000) < x**2 - 1})
    means = fit.plot.residuals("x", bins=3, ax=ax).lines[-1].get_ydata()
    residuals = (fit._problem.rows.y - fit.predict({"x": x}))[x.argsort()]
    np.testing.assert_allclose(means, residuals.reshape(3, -1).mean(axis=1))
    assert np.sign(means).tolist() == [1, -1, 1]
    with pytest.raises(lk.OptionError, match="bins"):
        fit.plot.residuals(bins=0, ax=ax)

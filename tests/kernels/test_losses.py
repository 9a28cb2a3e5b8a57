import numpy as np
import pytest
from scipy.special import expit, log_expit, log_softmax, softmax

from logitkit.engine import probabilities
from logitkit.families import Binomial, Multinomial
from logitkit.matrix import from_array
from logitkit.sources import Rows


def rows_of(y, weights=None):
    return Rows(from_array(np.zeros((len(y), 1))), np.array(y, np.uint8), weights)


@pytest.mark.parametrize("z", [0.0, 1e-12, 0.3, -0.88, 0.89, 5.0, -36.0, 80.0, -550.0])
def test_binomial_keeps_every_digit_in_the_tails(z):
    terms = Binomial().terms(np.full(37, z), rows_of(np.ones(37)))
    np.testing.assert_allclose(terms.loss / 37, -log_expit(z), rtol=4e-15)
    np.testing.assert_allclose(terms.residual, -expit(-z), rtol=4e-15)
    np.testing.assert_allclose(terms.curvature, expit(z) * expit(-z), rtol=4e-15)


def test_probabilities_match_scipy_and_pass_nan_on():
    z = np.append(np.random.default_rng(0).normal(0, 30, 995), [np.inf, -np.inf, 1e300, -1e300, np.nan])
    np.testing.assert_allclose(probabilities(z), expit(z), rtol=4e-15)
    np.testing.assert_allclose(
        probabilities(z[:990].reshape(-1, 5)), softmax(z[:990].reshape(-1, 5), 1), rtol=1e-14
    )


def test_multinomial_derivatives_match_finite_differences():
    rng, family = np.random.default_rng(1), Multinomial(4)
    z, change, weights = rng.normal(0, 3, (50, 4)), rng.normal(size=(50, 4)), rng.random(50)
    rows = rows_of(rng.integers(4, size=50), weights)
    terms, above, below = (family.terms(z + k * 1e-6 * change, rows) for k in (0, 1, -1))
    np.testing.assert_allclose(terms.loss, -weights @ log_softmax(z, 1)[np.arange(50), rows.y], rtol=1e-14)
    np.testing.assert_allclose(np.vdot(terms.residual, change), (above.loss - below.loss) / 2e-6, rtol=1e-7)
    np.testing.assert_allclose(
        family.curve(terms, change), (above.residual - below.residual) / 2e-6, atol=1e-8
    )

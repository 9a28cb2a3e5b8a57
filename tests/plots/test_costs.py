import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import logitkit as lk
from logitkit.textbook import gradient_descent, newton

X, Y = [-2, -1, 0, 1, 2, 3], [0, 1, 0, 0, 1, 1]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_sweep_shows_each_run_and_the_optimum(ax):
    sweep = gradient_descent(X, Y, rate=[1, 1e4], steps=50)
    good, _, optimum = sweep.plot.costs(ax=ax).lines
    assert_array_equal(good.get_ydata(), sweep[0].costs)
    assert_allclose(optimum.get_ydata(), -lk.fit(np.c_[X], Y).stats.loglik / 6)
    assert [text.get_text() for text in ax.get_legend().texts][:2] == [
        "rate 1: converged",
        "rate 10000: diverged",
    ]
    assert ax.get_ylim()[1] < 1


def test_a_run_that_overflowed_can_be_drawn(ax):
    gradient_descent(X, Y, rate=100, penalty=10).plot.costs(ax=ax).figure.savefig(io.BytesIO())
    assert ax.get_yscale() == "log"


def test_polynomial_terms_draw_a_closed_boundary(shared, ax):
    a, b, y = np.loadtxt(shared / "data/ex2data2.txt", delimiter=",").T
    trace = newton("y ~ poly(a, b, degree=6, raw=True)", {"a": a, "b": b, "y": y}, penalty=1)
    assert_allclose(trace.costs[-1], 0.529003, atol=1e-6)
    trace.plot.boundary(ax=ax)
    (line,) = [each for each in ax.collections if list(getattr(each, "levels", ())) in ([0.5], [0.0])]
    (ring,) = line.allsegs[0]
    assert_allclose(ring[0], ring[-1])
    assert_allclose(trace.model.predict({"a": ring[:, 0], "b": ring[:, 1]}), 0.5, atol=0.01)

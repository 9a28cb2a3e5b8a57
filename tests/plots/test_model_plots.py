import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse
from scipy.special import expit, logit
from sklearn import metrics

import logitkit as lk
from logitkit.plots import style

PLOTS = [
    "boundary",
    "surface",
    "sigmoid",
    "odds_ratios",
    "roc",
    "precision_recall",
    "calibration",
    "threshold",
]


def table(rows=300):
    random = np.random.default_rng(1)
    a, b, g = random.normal(size=rows), random.gamma(3, size=rows), random.choice(list("ppqr"), rows)
    score = a - 0.5 * b + (g == "q") + random.logistic(size=rows)
    return pd.DataFrame({"a": a, "b": b, "g": g, "y": (score > -1) * 1, "k": np.digitize(score, [-2, 0])})


def boundary_lines(ax):
    lines = [c for c in ax.collections if c.get_gid() == "boundary"]
    return [segment for line in lines for segment in line.allsegs[0]]


def band(ax, i=0):
    """The lower and upper edge of a band, at each point of its curve."""
    corners = pd.DataFrame(ax.collections[i].get_paths()[0].vertices).groupby(0)[1]
    return np.column_stack([corners.min(), corners.max()])


def svg_text(ax):
    page = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(page, format="svg")
    return " ".join(e.text or "" for e in ElementTree.fromstring(page.getvalue()).iterfind(".//{*}text"))


def test_a_polynomial_draws_a_closed_boundary(shared, ax):
    data = np.loadtxt(shared / "data/ex2data2.txt", delimiter=",")
    frame = dict(zip(["x0", "x1", "y"], data.T, strict=True))
    fit = lk.fit("y ~ poly(x0, x1, degree=6, raw=True)", frame, penalty=1)
    (loop,) = boundary_lines(fit.plot.boundary(ax=ax))
    assert (loop[0] == loop[-1]).all()
    assert fit.predict({"x0": loop[:, 0], "x1": loop[:, 1]}) == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, sparse.csr_array])
def test_an_arrays_boundary_is_at_the_threshold_with_others_at_their_means(store, ax):
    random = np.random.default_rng(0)
    X = random.normal(1, size=(6000, 3)) * (random.random((6000, 3)) < 0.4)
    fit = lk.fit(store(X), random.random(6000) < expit(X @ [1, 2, -1]))
    (line,) = boundary_lines(fit.plot.boundary("x2", 0, threshold=0.3, ax=ax))
    points = np.column_stack([line[:, 1], np.full(len(line), X[:, 1].mean()), line[:, 0]])
    assert fit.predict(points) == pytest.approx(0.3)
    assert "held at their means" in svg_text(ax)
    assert "2,000 of 6,000 rows" in svg_text(ax)


def test_class_regions_meet_where_the_two_likeliest_tie(ax):
    fit = lk.fit("k ~ a + b", table())
    points = np.concatenate(boundary_lines(fit.plot.boundary(ax=ax)))
    p = np.sort(fit.predict({"a": points[:, 0], "b": points[:, 1]}))
    assert p[:, -1] == pytest.approx(p[:, -2], abs=5e-3)


def test_the_band_matches_statsmodels_through_transforms_and_factors(ax):
    data = table(301)
    lk.fit("y ~ a * g + log(b)", data).plot.sigmoid("b", ax=ax)
    b, p = ax.lines[0].get_data()
    theirs = smf.glm("y ~ a * g + np.log(b)", data, family=sm.families.Binomial()).fit(tol=1e-13)
    expected = theirs.get_prediction(pd.DataFrame({"a": data.a.median(), "b": b, "g": "p"}))
    assert p == pytest.approx(expected.predicted_mean)
    assert band(ax) == pytest.approx(expected.conf_int(), rel=1e-5)
    assert "g = p" in svg_text(ax)


@pytest.mark.parametrize("by", ["g", "b"])
def test_each_curve_of_an_interaction_matches_statsmodels(by, ax):
    data, formula = table(301), f"y ~ a * {by}"
    lk.fit(formula, data).plot.sigmoid("a", by=by, ax=ax)
    theirs = smf.glm(formula, data, family=sm.families.Binomial()).fit(tol=1e-13)
    values = list("pqr") if by == "g" else np.quantile(data.b, [0.1, 0.5, 0.9], method="inverted_cdf")
    assert len(ax.get_legend().get_texts()) == 3
    for i, value in enumerate(values):
        a, p = ax.lines[2 * i].get_data()
        expected = theirs.get_prediction(pd.DataFrame({"a": a, by: value}))
        assert p == pytest.approx(expected.predicted_mean)
        assert band(ax, i) == pytest.approx(expected.conf_int(), rel=1e-5)


def test_penalised_effects_are_ranked_whatever_their_units(ax):
    data = table().assign(a=lambda d: 1000 * d.a)
    fit = lk.fit("y ~ g + a + b", data, penalty=1)
    assert [label.get_text() for label in fit.plot.odds_ratios(top=2, ax=ax).get_yticklabels()] == ["a", "b"]
    path = lk.path("y ~ g + a", data)
    ax = path.plot.coefficients(top=1, ax=Figure().add_subplot())
    assert ax.get_legend().get_texts()[0].get_text() == "a"
    scaled = path.coefficients.loc["a"].to_numpy() * data.a.std(ddof=0)
    assert ax.lines[-1].get_ydata() == pytest.approx(scaled)


def test_labels_may_come_apart_from_the_rows(ax):
    data = table()
    fit, new = lk.fit("y ~ a", data[:200]), data[200:]
    x, y = fit.plot.roc(new[["a"]], new.y, ax=ax).lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(metrics.roc_auc_score(new.y, fit.predict(new)))


def test_multinomial_bands_match_a_numerical_delta_method(ax):
    data = table()
    lk.fit(data[["a"]].to_numpy(), data.k).plot.sigmoid(ax=ax)
    theirs = sm.MNLogit(data.k.to_numpy(), sm.add_constant(data.a.to_numpy())).fit(disp=0)
    X, theta = sm.add_constant(ax.lines[0].get_xdata()), theirs.params.T.ravel()

    def log_odds(theta):
        return logit(theirs.model.predict(theta.reshape(2, 2).T, X))

    slopes = np.array([log_odds(theta + h) - log_odds(theta - h) for h in 1e-6 * np.eye(4)]) / 2e-6
    margin = 1.959964 * np.einsum("ink,ij,jnk->nk", slopes, theirs.cov_params(), slopes) ** 0.5
    for k in range(3):
        assert band(ax, k) == pytest.approx(
            expit(log_odds(theta)[:, [k]] + margin[:, [k]] * [-1, 1]), rel=1e-5
        )


def test_observed_rates_are_weighted_and_never_of_one_row(ax):
    data = {"y": [0, 1, 0, 1, 1], "g": list("aabbc"), "n": [30, 10, 5, 15, 50]}
    lk.fit("y ~ g", data, weights="n", penalty=1).plot.sigmoid(ax=ax)
    assert ax.lines[1].get_ydata().tolist() == [0.25, 0.75]


def test_an_aliased_term_leaves_the_band_as_it_was(ax):
    with pytest.warns(lk.CollinearityWarning):
        fit = lk.fit("y ~ a + I(2 * a)", table())
    plain = lk.fit("y ~ a", table()).plot.sigmoid(ax=Figure().add_subplot())
    assert band(fit.plot.sigmoid(ax=ax)) == pytest.approx(band(plain))


def test_a_separated_level_has_no_interval(ax):
    data = table().assign(y=lambda d: d.y | (d.g == "r"))
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("y ~ g", data)
    segments = fit.plot.sigmoid(ax=ax).collections[0].get_segments()
    assert [segment[0, 0] for segment in segments if len(segment)] == [0, 1]
    assert "infinite (separated)" in svg_text(fit.plot.odds_ratios(ax=Figure().add_subplot()))


def test_odds_ratios_match_statsmodels(ax):
    lk.fit("y ~ a + b", table()).plot.odds_ratios(level=0.9, ax=ax)
    theirs = smf.logit("y ~ a + b", table()).fit(disp=0)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    assert ax.lines[1].get_xdata() == pytest.approx(np.exp(theirs.params[1:]).to_numpy())
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    assert ends == pytest.approx(np.exp(theirs.conf_int(0.1)[1:]).to_numpy())


def test_penalised_classes_are_set_against_the_baseline(ax):
    fit = lk.fit("k ~ a", table(), penalty=5)
    p = fit.predict({"a": [0, 1]})
    drawn = [line.get_xdata()[0] for line in fit.plot.odds_ratios(ax=ax).lines[1:]]
    assert drawn == pytest.approx((p[1, 1:] / p[1, 0]) / (p[0, 1:] / p[0, 0]))


def test_long_curves_are_thinned_but_keep_their_areas():
    data = table(40_000)
    fit = lk.fit("y ~ a + b", data)
    p = fit.predict(data)
    roc, steps, cost = Figure().subplots(3)
    x, y = fit.plot.roc(ax=roc).lines[0].get_data()
    assert len(x) < 2500
    assert np.trapezoid(y, x) == pytest.approx(metrics.roc_auc_score(data.y, p), abs=1e-4)
    x, y = fit.plot.precision_recall(data, ax=steps).lines[0].get_data()
    assert np.diff(x) @ y[1:] == pytest.approx(metrics.average_precision_score(data.y, p), abs=1e-3)
    x, y = fit.plot.threshold(costs=(1, 5), ax=cost).lines[0].get_data()
    for cut, drawn in zip(x[::97] - 1e-12, y[::97], strict=True):
        assert drawn == pytest.approx(np.mean(np.where(data.y, 5 * (p < cut), p >= cut)))


@pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")
@pytest.mark.parametrize(
    ("formula", "penalty"),
    [("k ~ g + sqrt(b) - 1", 0), ("k ~ bs(a, df=4) + C(y)", 1), ("I(a > 0) ~ a + b + I(2 * b)", 0)],
)
def test_every_plot_draws_on_the_axes_given(formula, penalty):
    fit, settings = lk.fit(formula, table(), penalty=penalty), dict(matplotlib.rcParams)
    for name in PLOTS:
        ax = Figure().add_subplot()
        assert getattr(fit.plot, name)(ax=ax) is ax
        assert ax.has_data()
        assert ax.get_title() in svg_text(ax)
    assert dict(matplotlib.rcParams) == settings
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("name", ["$a$ \\frac", "_hidden", "<script>", "年龄"])
def test_names_show_as_typed(name):
    if not (name.isascii() or style._cjk_font()):
        pytest.skip("no Chinese font is installed")
    data = table().assign(k=lambda d: np.array([name, "m", "n"])[d.k]).rename(columns={"a": name})
    fit = lk.fit("k ~ .", data.drop(columns="y"))
    for plot in ("boundary", "sigmoid", "odds_ratios", "calibration"):
        assert name in svg_text(getattr(fit.plot, plot)(ax=Figure().add_subplot()))  # a lost glyph would warn


def test_given_coefficients_rise_through_the_default_ranges():
    ax = lk.plots.surface((-15, 0.2, 0.2))
    pyplot.close(ax.figure)
    assert ax.name == "3d"
    low, high = (expit(-15 + 0.2 * corner.sum()) for corner in ax.xy_dataLim.get_points())
    assert low < 0.001 < 0.999 < high


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda plot: plot.boundary("a", "nope"), "no variable 'nope'"),
        (lambda plot: plot.boundary("a", "a"), "both 'a'"),
        (lambda _: lk.fit("k ~ a + g", table()).plot.sigmoid("a", by="g"), "two classes"),
        (lambda plot: plot.boundary(threshold=30), "between 0 and 1"),
        (lambda plot: plot.roc(ax=Figure().subplots(2)), "one set of Matplotlib axes"),
        (lambda _: lk.fit("y ~ a", table()).plot.boundary(), "Use sigmoid"),
        (lambda _: lk.plots.surface((1, 2)), "two slopes"),
        (lambda _: lk.plots.surface((1, 2, 3), x=(1, 1)), "different ends"),
    ],
)
def test_bad_requests_name_the_mend(draw, message):
    with pytest.raises(lk.OptionError, match=message):
        draw(lk.fit("y ~ a + b", table()).plot)


def test_matplotlib_waits_for_a_plot():
    code = "import sys, logitkit as lk; lk.plots.surface; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_default_axes_are_the_numbers_that_matter(ax):
    data = table().assign(noise=np.random.default_rng(5).normal(0, 1000, 300))
    lk.fit("y ~ g + noise + b + a", data).plot.boundary(ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")
    X = np.random.default_rng(6).normal(size=(300, 9))
    X[:, 7] = data.a * 1000
    assert lk.fit(X, data.y).plot.sigmoid(ax=Figure().add_subplot()).get_xlabel() == "x7"

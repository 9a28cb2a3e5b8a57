import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import logitkit as lk

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.errors.ColumnWarning")


def reference(shared, number):
    case = json.loads(next((shared / "reference").glob(f"{number:02}_*.json")).read_text())
    options = {k: v for k, v in case["options"].items() if k in ("event", "weights", "trials", "offset")}
    data = pd.read_csv(shared / "data" / case["data"])
    return lk.fit(case["formula"], data, **options), data, case["expected"]


@pytest.fixture
def d():
    rng, n = np.random.default_rng(5), 400
    d = pd.DataFrame({"x": rng.uniform(1, 4, n), "u": rng.normal(size=n), "flag": rng.random(n) < 0.4})
    d["g"], d["k"], d["id"] = rng.choice(list("abc"), n), rng.integers(1, 4, n), np.arange(n) // 4
    d["y"] = (rng.random(n) < expit(d.u + (d.x - 2.5) * (d.g == "b") + 0.5 * d.flag)).astype(int)
    d["m"] = np.where(rng.random(n) < 0.3, 2, d.y)
    return d


@pytest.mark.parametrize("number", [1, 3, 4, 5])
def test_rows_agree_with_r(shared, number):
    fit, data, want = reference(shared, number)
    rows = fit.diagnostics().head(10)
    assert rows.index.tolist() == want["rows"]
    keys = ["fitted", "link", "resid_deviance", "resid_pearson", "hat", "cooks"]
    for ours, key in zip(rows, keys, strict=True):
        assert_allclose(rows[ours], want[key], rtol=1e-8)
    new = fit.predict_interval(data.iloc[want["rows"]])
    assert_allclose(new.link_std_error, want["link_se"], rtol=1e-8)
    assert_allclose(
        new.conf_low, expit(want["link"] - 1.959963984540054 * np.array(want["link_se"])), rtol=1e-8
    )


def test_anova_and_vif_agree_with_car(shared):
    fit, _, want = reference(shared, 2)
    table = fit.anova()
    assert table.index.tolist() == want["type2"]["terms"]
    assert_allclose(table.T, [want["type2"][key] for key in ("df", "lr", "p")], rtol=1e-8)
    assert_allclose(fit.vif().T, [want["gvif"][key] for key in ("df", "gvif", "gvif_adjusted")], rtol=1e-8)


def test_effects_go_through_interactions_as_in_r(shared):
    fit, _, want = reference(shared, 11)
    table, want = fit.effects(), want["ame"]
    assert table.index.tolist() == ["k5", "k618", "age", "wc[T.yes]", "hc[T.yes]", "lwg", "inc"]
    assert_allclose(table.iloc[:, :4].T, [want[key] for key in ("effect", "se", "z", "p")], rtol=1e-8)
    assert_allclose(table.iloc[:, 4:], want["ci_wald"], rtol=1e-8)


@pytest.mark.parametrize("outcome", ["y", "m"])
@pytest.mark.parametrize(
    "terms",
    [
        "x * g + flag",
        "ns(x, df=3) * flag + g",
        "bs(x, df=4) + g + flag:u",
        "poly(x, u, degree=2) + g:flag",
        "log(x) * scale(x) + I(u * x / (1 + x ** 2) - sqrt(x)) + g + flag - 1",
    ],
)
def test_effects_match_differences_of_predictions(d, outcome, terms):
    fit = lk.fit(f"{outcome} ~ {terms}", d, weights="k")
    table, coef = fit.effects(), fit.model.coef
    pairs = {
        "x": ({"x": d.x + 1e-5}, {"x": d.x - 1e-5}, 2e-5),
        "g[T.c]": ({"g": "c"}, {"g": "a"}, 1),
        "flag": ({"flag": True}, {"flag": False}, 1),
    }

    def effect(high, low, step):
        change = fit.predict(d.assign(**high)) - fit.predict(d.assign(**low))
        return np.atleast_1d(np.average(change, axis=0, weights=d.k)) / step

    for name, pair in pairs.items():
        lines = table[table.index.get_level_values("term") == name]
        assert_allclose(lines.estimate, effect(*pair), rtol=1e-6, atol=1e-9)
        gradient = []
        for place in np.ndindex(coef.T.shape):
            kept, ends = coef.T[place], []
            for step in (1e-3, -1e-3):
                coef.T[place] = kept + step
                ends.append(effect(*pair))
            coef.T[place] = kept
            gradient.append((ends[0] - ends[1]) / 2e-3)
        gradient = np.array(gradient)
        variance = np.diag(gradient.T @ np.nan_to_num(fit._solution.covariance) @ gradient)
        assert_allclose(lines.std_error, np.sqrt(variance), rtol=2e-3)


def test_steps_and_coded_numbers_get_changes(d):
    fit = lk.fit("y ~ I(x > 2) * u + C(k)", d, reference={"k": 2})
    table = fit.effects()
    assert table.index.tolist() == ["I(x > 2)", "u", "C(k)[T.1]", "C(k)[T.3]"]
    for line, name, high, low in [(0, "x", 3, 1), (2, "k", 1, 2)]:
        change = fit.predict(d.assign(**{name: high})) - fit.predict(d.assign(**{name: low}))
        assert_allclose(table.estimate.iloc[line], change.mean())


@pytest.mark.parametrize("outcome", ["y", "m"])
def test_arrays_and_units_change_nothing(d, outcome):
    X = np.column_stack([d.x * 1000 + 1e9, d.u])
    array, table = lk.fit(X, d[outcome]), lk.fit(f"{outcome} ~ x + u", d)
    for question in ("anova", "vif", "importance", "diagnostics"):
        assert_allclose(getattr(array, question)(), getattr(table, question)(), rtol=1e-6, atol=1e-8)
    assert_allclose(array.effects().statistic, table.effects().statistic, rtol=1e-6)
    assert_allclose(array.predict_interval(X), table.predict_interval(d), rtol=1e-6, atol=1e-8)
    plain, new = lk.fit(d[["x", "u"]].to_numpy(), d[outcome]), np.diag([1.0, 0.0])
    assert_allclose(plain.predict_interval(sparse.csr_array(new)), plain.predict_interval(new))


@pytest.mark.parametrize("level", ["A", "z"])  # the baseline, or not
@pytest.mark.parametrize("options", [{}, {"robust": "HC0"}])
def test_an_infinite_estimate_spoils_only_its_own_answers(d, level, options):
    both = pd.concat([d, d.head(3).assign(g=level, y=0)], ignore_index=True)
    fit, clean = lk.fit("y ~ g + x + flag", both, **options), lk.fit("y ~ g + x + flag", d, **options)
    effects, columns = fit.effects(), ["estimate", "std_error"]
    assert_allclose(
        effects.loc[["x", "flag"], columns], clean.effects().loc[["x", "flag"], columns] * 400 / 403
    )
    line = effects.loc["g[T.z]" if level == "z" else "g[T.a]"]
    assert_allclose(abs(line.estimate), fit.predict(both.assign(g="a")).mean())
    assert np.isnan(line.std_error)
    intervals = fit.predict_interval(both)
    assert_allclose(intervals.head(400), clean.predict_interval(d), rtol=1e-6)
    assert_allclose(intervals.iloc[-1], [0, -np.inf, np.nan, np.nan, np.nan])
    assert_allclose(fit.contrast({"g": "b"}, {"g": "c"}), clean.contrast({"g": "b"}, {"g": "c"}), rtol=1e-6)
    assert_allclose(fit.contrast({"g": level}, {"g": "c"}).iloc[0, :2], [-np.inf, np.nan])
    assert_allclose(fit.diagnostics().leverage, [*clean.diagnostics().leverage, 0, 0, 0], rtol=1e-6)
    assert_allclose(fit.anova().loc["x"], clean.anova().loc["x"], rtol=1e-6)


def test_separation_in_several_classes_or_by_a_number(d):
    both = pd.concat([d, d[d.m < 2].head(9).assign(g="z")])
    effects = lk.fit("m ~ g + x", both).effects()
    assert effects.estimate.notna().all()
    assert effects.std_error.isna().tolist() == [False, False, True, False] * 3
    pushed = d.assign(m=np.where(d.u > 1, 2, d.y))
    fit, rest = lk.fit("m ~ u", pushed), pushed[pushed.m < 2]
    assert fit.effects().isna().all(axis=None)
    intervals = fit.predict_interval(rest).xs(1, level="class")
    assert_allclose(intervals, lk.fit("m ~ u", rest).predict_interval(rest), rtol=1e-6)
    rare = lk.fit("y ~ x + e", pd.concat([d.assign(e=0), d.head(3).assign(e=1, y=0)])).effects()
    assert rare.isna().all(axis=1).tolist() == [False, True]
    assert lk.fit("y ~ u", d.assign(y=d.u > 0)).effects().isna().all(axis=None)


def test_what_aliasing_leaves_open_has_no_answer(d):
    fit = lk.fit("y ~ x + twice + u", d.assign(twice=2 * d.x))
    assert_allclose(fit.effects().drop("twice"), lk.fit("y ~ x + u", d).effects())
    assert fit.effects().loc["twice"].isna().all()
    assert fit.anova().df.tolist() == [0, 0, 1]
    empty = lk.fit("y ~ g * flag + u", d[(d.g != "c") | ~d.flag])
    assert empty.effects().estimate.isna().tolist() == [False, True, True, False]
    assert empty.contrast({"g": "c"}, {"g": "a"}, at={"flag": True}).estimate.isna().all()


@pytest.mark.parametrize("outcome", ["y", "m"])
@pytest.mark.parametrize("options", [{}, {"cluster": "id"}])
def test_compare_agrees_with_anova(d, outcome, options):
    small, big = (lk.fit(f"{outcome} ~ {t}", d, **options) for t in ("I(2 * x + 5) + u", "x + g + u"))
    table = big.anova()
    assert_allclose(lk.compare(small, big).iloc[0], table.loc["g"])
    assert table.attrs["test"] == ("Wald" if options else "likelihood ratio")
    if not options:
        assert_allclose(table.statistic["g"], small.stats.deviance - big.stats.deviance)
    elif outcome == "y":
        assert_allclose(table.statistic["u"], big.table().statistic["u"] ** 2)
        assert "Wald" in str(table)


@pytest.mark.parametrize(("terms", "null"), [("u", "1"), ("u - 1", None)])
def test_a_lone_term_is_tested_against_the_null_model(d, terms, null):
    fit = lk.fit(f"y ~ {terms}", d)
    assert_allclose(fit.anova().statistic, fit.stats.null_deviance - fit.stats.deviance)
    if null:
        assert_allclose(lk.compare(lk.fit(f"y ~ {null}", d), fit), fit.anova())


def test_firth_tests_keep_the_bigger_penalty(d):
    d = d.head(40)
    X = np.column_stack([np.ones(40), d.x, d.u])

    def loss(b):
        z = X[:, : len(b)] @ b
        information = X.T * (expit(z) * expit(-z)) @ X
        return (np.logaddexp(0, z) - d.y * z).sum() - np.linalg.slogdet(information)[1] / 2

    want = 2 * (minimize(loss, np.zeros(2)).fun - minimize(loss, np.zeros(3)).fun)
    small, big = (lk.fit(formula, d, firth=True) for formula in ("y ~ x", "y ~ x + u"))
    assert_allclose([big.anova().statistic["u"], lk.compare(small, big).statistic["u"]], want, rtol=1e-6)


def test_models_of_different_rows_are_never_compared(d):
    gaps = d.assign(u=d.u.mask(d.index == 3), x=d.x.mask(d.index == 4))
    big = lk.fit("y ~ u + g", gaps)
    rest = gaps.dropna(subset="u")
    for small, words in [
        (lk.fit("y ~ g", gaps), "different rows: 400 and 399"),
        (lk.fit("y ~ x", gaps), "only one used row 3"),
        (lk.fit("flag ~ g", rest), "outcomes"),
        (lk.fit("y ~ g", rest, weights="k"), "weights"),
        (lk.fit("y ~ g", rest.assign(g=rest.g.to_numpy()[::-1])), "not nested"),
        (lk.fit("y ~ u + g + flag", rest), "smaller one first"),
        (big, "same model"),
    ]:
        with pytest.raises(lk.InputError, match=words):
            lk.compare(small, big)
    assert lk.compare(lk.fit("y ~ g", rest), big).df.tolist() == [1]


def test_a_contrast_is_a_coefficient_under_another_baseline(d):
    fit = lk.fit("y ~ x * g + u", d)
    want = lk.fit("y ~ I(x - 3) * g + u", d, reference={"g": "c"}).table().loc["g[T.b]"]
    weights = {"g[T.b]": 1, "g[T.c]": -1, "x:g[T.b]": 3, "x:g[T.c]": -3}
    for table in (fit.contrast({"g": "b"}, {"g": "c"}, at={"x": 3}), fit.contrast(weights)):
        assert_allclose(table.iloc[0], [*want, *np.exp(want.iloc[[0, 4, 5]])], rtol=1e-7)
    for given, words in [
        (({"g": "b"}, {"g": "c"}), "depends on 'x'"),
        (({"g": "b", "x": 1}, {"g": "q", "x": 1}), "Choose from"),
        (({"g": "b"}, {"u": 1}), "both settings"),
        (({"g": "b"},), "not a term"),
    ]:
        with pytest.raises(lk.OptionError, match=words):
            fit.contrast(*given)
    several = lk.fit("m ~ u + g", d)
    assert_allclose(several.contrast({"u": 1}, {"u": 0}).iloc[:, :6], several.table().xs("u", level="term"))


def test_several_classes_have_the_intervals_of_shares(d):
    fit = lk.fit("m ~ g", d)
    table, own = fit.predict_interval({"g": ["a"]}), d.m[d.g == "a"]
    shares = np.bincount(own) / len(own)
    assert_allclose(table.link_std_error, (len(own) * shares * (1 - shares)) ** -0.5)
    assert_allclose(fit.diagnostics().leverage.sum(), 6)
    assert_allclose((fit.diagnostics().deviance_residual ** 2).sum(), fit.stats.deviance)


def test_penalised_fits_give_estimates_only(d):
    fit = lk.fit("y ~ x + g", d, penalty=1.0)
    assert fit.effects().columns.tolist() == ["estimate"]
    assert "leverage" not in fit.diagnostics()
    for ask in (
        fit.anova,
        fit.vif,
        fit.importance,
        lambda: fit.predict_interval(d),
        lambda: lk.compare(fit, fit),
    ):
        with pytest.raises(lk.OptionError, match="penalised"):
            ask()


@pytest.mark.parametrize(("outcome", "options"), [("m", {"order": [0, 1, 2]}), ("y", {"strata": "id"})])
def test_ordinal_and_conditional_fits(d, outcome, options):
    small, big = (lk.fit(f"{outcome} ~ {terms}", d, **options) for terms in ("g", "g + u"))
    tests = [big.anova(), big.importance(), lk.compare(small, big)]
    assert_allclose([t.statistic["u"] for t in tests], 2 * (big.stats.loglik - small.stats.loglik))
    assert_allclose(big.contrast({"u": 1}, {"u": 0}).iloc[0, :6], big.table().loc["u"])
    assert_allclose(big.vif().gvif["g"], big.vif().gvif["u"])
    with pytest.raises(lk.OptionError, match=r"differ in `(order|strata)`"):
        lk.compare(lk.fit(f"{outcome} ~ g", d), big)
    with pytest.raises(lk.OptionError, match="binary and multinomial"):
        big.predict_interval(d)
    small, big = (lk.fit(f"{outcome} ~ {terms}", d, cluster="id", **options) for terms in ("g", "g + u"))
    tests = [big.anova(), lk.compare(small, big)]
    assert_allclose([t.statistic["u"] for t in tests], big.table().statistic["u"] ** 2)


def test_a_sandwich_that_saw_no_spread_gives_no_error(d):
    fit = lk.fit("y ~ g", d, cluster="g")
    assert fit.effects().std_error.isna().all()
    assert fit.anova().p_value.isna().all()
    assert fit.predict_interval(d).link_std_error.isna().all()


def test_trials_and_offsets_count_as_their_rows(d):
    d = d.assign(wins=d.y * (d.k - 1) + d.flag)
    long = pd.concat([d.assign(y=1, w=d.wins), d.assign(y=0, w=d.k - d.wins)])
    grouped = lk.fit("wins ~ x * g", d, trials="k", offset="u")
    spread = lk.fit("y ~ x * g", long, weights="w", offset="u")
    assert_allclose(grouped.effects(), spread.effects(), rtol=1e-7)
    assert_allclose(grouped.anova(), spread.anova(), rtol=1e-7)
    change = grouped.predict(d.assign(g="b")) - grouped.predict(d.assign(g="a"))
    assert_allclose(grouped.effects().estimate["g[T.b]"], np.average(change, weights=d.k))


def test_rows_that_cannot_be_scored_get_no_interval(d):
    table = lk.fit("y ~ x + g", d).predict_interval({"x": [1, np.nan, 1], "g": ["a", "a", "new"]})
    assert table.isna().sum(axis=1).tolist() == [0, 5, 5]

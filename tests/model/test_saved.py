import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import logitkit as lk
from logitkit.formula.operations import ARITHMETIC, TESTS
from logitkit.formula.transforms import TRANSFORMS
from logitkit.model.saved import expressions

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")

# Written by the first release. Never write them again: every later release must read them as they are.
KEPT = Path(__file__).parent / "version_1"
FILES = sorted(KEPT.glob("*.json"))
ROWS = pd.read_csv(KEPT / "rows.csv")
SOURCE = Path(__file__).parents[2] / "examples" / "loans.csv"
LOANS = pd.read_csv(SOURCE).dropna().assign(n=3, k=lambda d: d.age % 4, set=lambda d: d.index // 10)
X, Y = LOANS[["income", "age"]].to_numpy(), (LOANS.default == "yes").to_numpy()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "model.json"


def again(model, file):
    model.save(file)
    return lk.load(file)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_version_1_files_predict_as_they_did_and_lose_nothing(path, file):
    model = lk.load(path)
    rows = ROWS if model.design else ROWS[["income", "age"]].to_numpy()
    found = model.coef if model.conditional else model.predict(rows)
    assert_allclose(found, np.loadtxt(path.with_suffix(".txt")), rtol=1e-12)
    model.save(file)
    assert json.loads(file.read_bytes()) == json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("default ~ 1", {}),
        ("default ~ 0 + home * poly(income, age, degree=2) + I(ns(debt_ratio, 2))", {"weights": "age"}),
        ("I(scale(income) > 0) ~ C(k) + I(home not in ['own']) + bs(age, 4)", {"reference": {"k": 2}}),
        ("home ~ region * age", {"penalty": 1.0, "l1_ratio": 1.0}),
        ("k ~ region + age", {"order": [3, 2, 1, 0]}),
        ("default ~ region + age", {"order": ["no", "yes"]}),
        ("k ~ region + age", {"trials": "n", "offset": "debt_ratio"}),
        ("default ~ I(default == 'yes') + age + I(2 * age)", {}),
    ],
)
def test_a_loaded_model_gives_the_same_bits(formula, options, file):
    fit = lk.fit(formula, LOANS, **options)
    model = again(fit, file)
    assert_array_equal(model.predict(LOANS), fit.predict(LOANS))
    assert_array_equal(model.predict(ROWS, unseen="average"), fit.predict(ROWS, unseen="average"))
    assert model.evaluate(LOANS).log_loss == fit.evaluate(LOANS).log_loss


def test_models_of_arrays_give_the_same_bits(file):
    for model in lk.fit(X, Y).model, lk.fit(X, LOANS.home).model, lk.textbook.newton(X, Y, steps=3).model:
        assert_array_equal(again(model, file).predict(X), model.predict(X))


@pytest.mark.parametrize("y", ["default", "home"])
@pytest.mark.parametrize("estimator", [lk.LogisticRegression(), lk.LogisticRegressionCV(Cs=2, cv=2)])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_estimators_load_as_models(estimator, y, file):
    frame = LOANS[["income", "region", "age"]]
    for data in X, frame, frame[["age", "income"]], frame.set_axis(range(3), axis=1):
        p = estimator.fit(data, LOANS[y]).predict_proba(data)
        assert_allclose(again(estimator, file).predict(data), p[:, 1] if y == "default" else p, rtol=1e-13)


@pytest.mark.parametrize(
    "pair", [(0, 1), (0.0, 1.0), ("0", "1"), (False, True), ("é\né", "雪\udc80"), (1, 2**62 + 1)]
)
def test_levels_keep_their_types(pair, file):
    data = {"y": [pair[i] for i in (0, 1, 1, 0, 1)], "x": [pair[i] for i in (0, 0, 1, 1, 1)]}
    model = again(lk.fit("y ~ C(x)", data), file)
    assert repr(model.classes) == repr(model.design.variables["C(x)"].levels) == repr(pair)


def test_the_format_knows_every_operation():
    assert expressions._ARITY.keys() == {*ARITHMETIC, *TESTS, *TRANSFORMS, "C", "in"}


def test_saving_never_replaces_the_input(tmp_path):
    source = shutil.copy(SOURCE, tmp_path)
    with pytest.raises(lk.OptionError, match="holds the input"):
        lk.fit("default ~ age", source).save(source)
    assert Path(source).read_bytes() == SOURCE.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "newer than this release"),
        ('"version": 1', '"version": true', "version must be a whole number"),
        ('"version": 1', '"version": 1, "version": 1', "repeats a key"),
        ('"version": 1', '"version": ' + "[" * 100_000, "nests too deep"),
        ("logitkit-model", "other", "not a logitkit model"),
        ('"op": "log"', '"op": "eval"', r"variables\[0\].expression.op must be one of"),
        ('"coefficients": [', '"coefficients": [1, ', "coefficients must be a list of shape"),
        ('"loss": ', '"loss": NaN, "more": ', "no field 'more'"),
        ('{"column": "income"}', '{"op": "I", "args": [' * 300 + '{"column": "a"}' + "]}" * 300, "limit"),
    ],
    ids=range(9),
)
def test_damage_is_named(old, new, message, file):
    file.write_text((KEPT / "binary.json").read_text().replace(old, new))
    with pytest.raises(lk.DataError, match=message):
        lk.load(file)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def use(file):
    """Any exception but a refusal fails the test."""
    with contextlib.suppress(lk.InputError):
        model = lk.load(file)
        p = model.predict(ROWS if model.design else X)
        assert (np.isnan(p) | ((p >= 0) & (p <= 1))).all()
        assert model.to_sql()


JUNK = [None, True, 0, -1, 2, 10**400, 1e308, 1e-320, np.nan, "", "age", "C", "poly", "ordinal", [], {}, [[]]]


@given(st.sampled_from(FILES), st.data())
def test_a_file_with_any_part_changed_works_or_is_refused(file, path, data):
    content = json.loads(path.read_bytes())
    spots = list(places(content))
    (holder, key), (other, its) = [spots[data.draw(st.integers(0, len(spots) - 1))] for _ in range(2)]
    holder[key] = data.draw(st.sampled_from([*JUNK, json.loads(json.dumps(other[its]))]))
    if data.draw(st.integers(0, 4)) == 4:
        del holder[key]
    file.write_text(json.dumps(content))
    use(file)


@given(st.sampled_from(FILES), st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3))
def test_a_file_with_any_bytes_changed_works_or_is_refused(file, path, share, lost, added):
    raw = path.read_bytes()
    at = int(share * (len(raw) - 2))
    file.write_bytes(raw[:at] + added + raw[at + lost :])
    use(file)
    file.write_bytes(raw[:at])
    with pytest.raises(lk.DataError, match="not valid JSON"):
        lk.load(file)


ATOMS = st.sampled_from(["age", "income", "home", "k", "0", "2", "-1.5", "1e300", "'own'", "True", "nope"])
SHAPES = [f"({{}} {op} {{}})" for op in ["+", "-", "*", "/", "//", "%", "**", "<", "==", "!=", "&", "|", ":"]]
SHAPES += [f"{name}({{}})" for name in ("I", "C", "log", "exp", "scale", "ns", "bs", "cr", "!", "floor")]
SHAPES += ["poly({}, 2)", "minimum({}, {})", "({} in [2, 'own'])"]
TERMS = st.recursive(ATOMS, lambda x: st.builds(str.format, st.sampled_from(SHAPES), x, x), max_leaves=6)


@given(st.one_of(TERMS, TERMS.map("I({})".format), st.text(max_size=12)))
def test_any_formula_is_refused_or_gives_a_model_that_can_be_saved(file, terms):
    try:
        fit = lk.fit(f"default ~ {terms}", LOANS[:80])
    except lk.InputError:
        return
    assert_array_equal(again(fit, file).predict(LOANS), fit.predict(LOANS))
    with contextlib.suppress(lk.OptionError):
        assert fit.to_sql()


def test_a_model_remembers_how_its_libsvm_file_numbered_the_features(tmp_path):
    (tmp_path / "train.svm").write_text("1 0:1 2:1\n0 1:2\n1 1:1 2:3\n0 0:2\n")
    (tmp_path / "new.svm").write_text("0 1:2\n")
    fit = lk.fit(tmp_path / "train.svm", penalty=1.0)
    fit.save(tmp_path / "model.json")
    assert lk.load(tmp_path / "model.json").predict(tmp_path / "new.svm") == pytest.approx(
        fit.predict([[0, 2, 0]])
    )

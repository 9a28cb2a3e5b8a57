import dataclasses
import itertools
import json

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from logitkit.errors import DataError, FormulaError, InputError
from logitkit.formula import Frame, learn, parse
from logitkit.tables import as_table

rng = np.random.default_rng(0)
DATA = pd.DataFrame([*itertools.product("pqr", "uvw", "mn")] * 3, columns=["a", "b", "c"])
DATA = DATA.assign(x=rng.uniform(1, 9, 54), z=rng.normal(size=54), k=rng.integers(1, 4, 54))


def encode(right, data=DATA, new=None):
    """The design, and its matrix as a frame in display order."""
    formula = parse(f"y ~ {right}", list(data))
    frame = Frame.of(as_table(data), formula.columns())
    design, values = learn(formula, frame, {})
    if new is not None:
        frame = Frame.of(as_table(new), design.columns())
        values = design.values(frame)
    matrix = design.encode(values, frame.rows)
    units = np.eye(matrix.shape[1] + 1)[1:]
    columns = np.array([matrix.times(unit) for unit in units]).reshape(len(units), frame.rows)
    return design, pd.DataFrame(columns.T, columns=design.names()).iloc[:, design.display_order()]


@pytest.mark.parametrize(
    "right",
    [
        "x + a + C(k)",
        "a*b*c",
        "a*x*z",
        "a/x",
        "a + a:b",
        "0 + a + b",
        "np.log(x) + I(x**2 - z/2) + center(x) + scale(z)",
        "poly(x, 3)*a",
        "a*poly(x, 2)*b",
        "poly(x, 2)*poly(z, 2)",
        "bs(x, df=5) + bs(z, df=3, degree=1)",
        "cr(x, df=4, constraints='center')",
        "cr(x, knots=[3, 5], lower_bound=0, upper_bound=10, constraints='center')",
    ],
)
def test_names_and_values_match_formulaic(right):
    expected = formulaic.model_matrix(right, DATA).drop(columns="Intercept", errors="ignore")
    found = encode(right)[1]
    assert list(found) == list(expected)
    assert_allclose(found, expected, atol=1e-12)


# From R 4.2.2's model.matrix, on formulas where formulaic has a rule of its own.
@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a:c", "a[p]:c[m] a[q]:c[m] a[r]:c[m] a[p]:c[n] a[q]:c[n] a[r]:c[n]"),
        ("x:a + x:b", "x:a[p] x:a[q] x:a[r] x:b[T.v] x:b[T.w]"),
        ("x:z + x:a", "x:z x:a[T.q] x:a[T.r]"),
        (
            "b + a + a:b",
            "b[T.v] b[T.w] a[T.q] a[T.r] a[T.q]:b[T.v] a[T.q]:b[T.w] a[T.r]:b[T.v] a[T.r]:b[T.w]",
        ),
        (
            "(a + c + x)^3 - a:x",
            "a[T.q] a[T.r] c[T.n] x a[T.q]:c[T.n] a[T.r]:c[T.n] c[T.n]:x "
            "a[T.q]:c[m]:x a[T.r]:c[m]:x a[T.q]:c[n]:x a[T.r]:c[n]:x",
        ),
    ],
)
def test_coding_follows_r(right, expected):
    assert " ".join(encode(right)[1]) == expected


# From R 4.2.2's predict(), below, inside and above the training range.
R_BASES = {
    "ns(x, df=3)": [
        [0.137903941716, -0.349356652348, 0.211452710631],
        [-0.0337584162615, 0.596722863282, -0.360030199858],
        [-0.573248407643, 0.452229299363, 1.12101910828],
    ],
    "bs(x, df=4)": [
        [-1.60268771753, 0.129973791293, -0.00377701615724, 0],
        [0.536877458503, 0.391295582372, 0.0716234175002, 0],
        [-0.00725036976886, 0.150913794164, -1.06834530655, 1.92468188215],
    ],
    "poly(x, z, degree=2)": [
        [-0.48871563839, 0.772191634771, -0.39139189292, 0.191279338809, 0.370663159588],
        [-0.0934309308686, -0.218988546296, -0.256429171223, 0.0239584161693, 0.0564052634156],
        [0.840878377818, 1.30385432182, -0.121466449527, -0.102138511037, -0.159546316519],
    ],
}


@pytest.mark.parametrize("call", R_BASES)
def test_new_rows_get_the_basis_that_r_gives(call):
    data = {"x": [1, 2, 4, 7, 8, 11, 15, 16, 22, 30], "z": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]}
    assert_allclose(encode(call, data, {"x": [-2, 9, 35], "z": [1, 2, 3]})[1], R_BASES[call], atol=1e-10)


def test_raw_polynomials_of_two_columns():
    found = encode("poly(x, z, degree=6, raw=True)")[1]
    assert found.shape[1] == 27
    assert_allclose(found["poly(x, z, degree=6, raw=True)[4.2]"], DATA.x**4 * DATA.z**2)


@pytest.mark.parametrize("call", ["ns(x, 4)", "cr(x, 4)", "bs(x, 6)", "ns(maximum(x, 6), 5)", "poly(x, 8)"])
def test_bases_leave_room_for_the_intercept(call):
    found = encode(call)[1].assign(one=1.0)
    assert np.linalg.matrix_rank(found) == found.shape[1]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x > 3 & z < 0", (DATA.x > 3) & (DATA.z < 0)),
        ("(a == 'p') | !(b != 'u')", (DATA.a == "p") | (DATA.b == "u")),
        ("a not in ['p', 'r']", DATA.a == "q"),
        ("k in [1, 3]", DATA.k != 2),
        ("2 < x <= 5", DATA.x.between(2, 5)),
        ("-x^2 + k % 2", -(DATA.x**2) + DATA.k % 2),
        ("center(log(x))**2", (np.log(DATA.x) - np.log(DATA.x).mean()) ** 2),
    ],
)
def test_expressions(expression, expected):
    assert_allclose(encode(f"I({expression})")[1].iloc[:, 0], expected.astype(float))


def test_small_integers_do_not_wrap_around():
    data = {"u": np.array([100, 120], np.int8), "v": np.array([100, 3], np.int8), "w": np.array([True, True])}
    assert encode("I(u*u) + I(w + w) + u:v", data)[1].to_numpy().tolist() == [[1e4, 2, 1e4], [14400, 2, 360]]


def test_many_combinations_of_levels_do_not_wrap_around():
    data = {"u": np.repeat(np.arange(20), 20), "v": np.tile(np.arange(20), 20)}
    assert_allclose(encode("0 + C(v):C(u)", data)[1], np.eye(400))


@pytest.mark.parametrize(
    ("right", "error", "message"),
    [
        ("log(k - 1)", DataError, r"log\(k - 1\) is undefined or infinite in row \d+, where k is 1"),
        ("I(log(z) > 0)", DataError, "undefined"),
        ("C(sqrt(z))", DataError, "undefined"),
        ("scale(log(z))", DataError, "input of scale"),
        ("log(a)", DataError, "'a' must hold numbers, but row 0 holds 'p'"),
        ("I(a == 'P')", FormulaError, "no row used holds 'P'"),
        ("poly(k, 3)", FormulaError, "distinct values, which is 3"),
        ("ns(x, knots=[20])", FormulaError, "between the bounds"),
        ("bs(x, df=2)", FormulaError, "df must be a whole number from 3"),
        ("log(poly(x, 2))", FormulaError, "outermost"),
        ("poly(x, x, x, x, x, degree=30)", FormulaError, "limit"),
        (":".join(f"C(x + {i})" for i in range(4)), FormulaError, "limit of 1,000,000"),
    ],
)
def test_faults_are_named(right, error, message):
    with pytest.raises(error, match=message):
        encode(right)


def test_a_design_is_plain_data():
    design, _ = encode("C(k)*ns(log(x), 3) + scale(z) + poly(x, 2) + I(a in ['p']) + b")
    saved = json.loads(json.dumps(dataclasses.asdict(design), allow_nan=False))
    assert saved["variables"]["b"][1] == ["u", "v", "w"]


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "x", "z", "k", "2", "'p'"]),
    lambda inner: st.one_of(
        st.builds("{}({})".format, st.sampled_from(["log", "C", "I", "scale", "ns", "cr", "-", "!"]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["poly", "bs", "minimum"]), inner, inner),
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "/", "**", "==", "<", "&"]), inner),
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_any_expression_encodes_a_block_as_it_did_in_training_or_is_refused(expression):
    try:
        whole = encode(f"I({expression})")[1]
    except InputError:
        return
    assert_allclose(encode(f"I({expression})", new=DATA[40:43])[1], whole[40:43], atol=1e-12)

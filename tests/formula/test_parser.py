import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitkit.errors import FormulaError
from logitkit.formula import parse


def terms(text, columns="yabc"):
    return " ".join(":".join(term) for term in parse(text, list(columns)).terms)


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a:b + c + a + b:a", "c a a:b"),
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        (".**999999 - a:b", "a b c a:c b:c a:b:c"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("(a + b)/c", "a b a:b:c"),
        ("a/b/c", "a a:b a:b:c"),
        ("a + b:c*d", "a d b:c b:c:d"),
        (". - b", "a c"),
        ("a:a", "a"),
        ("1", ""),
        ("log(a+1) + log( a + 1 ) + I(a^2)", "log(a + 1) I(a ** 2)"),
        ("`a + b` + log(`c)`) + Sepal.Length", "a + b log(`c)`) Sepal.Length"),
        ("年齢 + log(आयु) + sqrt(µg) + exp(class)", "年齢 log(आयु) sqrt(µg) exp(class)"),
    ],
)
def test_terms_come_in_the_order_of_r(right, expected):
    assert terms(f"y ~ {right}") == expected


@pytest.mark.parametrize(
    ("right", "intercept"),
    [
        ("a", True),
        ("a - 1", False),
        ("-1 + a", False),
        ("a + -1", False),
        ("0 + a", False),
        ("0 + a + 1", True),
    ],
)
def test_intercept(right, intercept):
    assert parse(f"y ~ {right}").intercept is intercept


def test_dot_leaves_out_the_outcome_and_knows_what_it_swept_in():
    formula = parse("I(y > 0) ~ . + a", ["y", "a", "b"])
    assert formula.terms == [("a",), ("b",)]
    assert formula.swept == {"b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y + a", "has no `~`"),
        ("~ a", "outcome's name"),
        ("y ~", "its end"),
        ("y ~ my age", "'age' at character 8.*backticks"),
        ("y ~ (a + b", r"needs `\)`"),
        ("y ~ log(a", "never closed"),
        ("y ~ a^2", r"I\(a\^2\)"),
        ("y ~ a*1", "inside I"),
        ("y ~ a + y", "also among the terms"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ C(a, Treatment(2))", "`reference`"),
        ("y ~ log('a')", "uses no column"),
        ("y ~ ns(a, knot=3)", "options df, knots"),
        ("y ~ open('f')", "no function open"),
        ("y ~ I(__import__('os').getcwd())", "Cannot read|only columns"),
        ("y ~ I(a[0])", "only columns"),
        ("y ~ I(lambda: a)", "Cannot read"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text)


HUGE = {
    "product": "*".join(f"x{i}" for i in range(20)),
    "power": ".^2",
    "dots": "+".join("." * 1000),
    "order": ":".join(f"x{i}" for i in range(1000)),
    "parentheses": "(" * 10_000 + "a" + ")" * 10_000,
    "calls": "log(" * 10_000 + "a" + ")" * 10_000,
    "short calls": "log(" * 1000 + "a" + ")" * 1000,
    "signs": "I(" + "-" * 9000 + "a)",
    "sums": "I(" + "a+" * 4000 + "a)",
    "length": "a+" * 1_000_000 + "a",
}


@pytest.mark.parametrize("kind", HUGE)
def test_huge_formulas_are_refused(kind):
    with pytest.raises(FormulaError, match=r"limit|at most"):
        parse(f"y ~ {HUGE[kind]}", [f"x{i}" for i in range(2000)])


def test_wide_formulas_are_not_refused():
    names = [f"x{i}" for i in range(5000)]
    assert parse("y ~ .", names).terms == parse("y ~ " + " + ".join(names)).terms


PIECES = [*"ab.01+-*:/^()`',=<&~[] ", "I(", "C(", "poly(", "ns(", "df=", " in ", "**", "1e999"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_text_gives_distinct_terms_or_a_formula_error(pieces):
    with contextlib.suppress(FormulaError):
        found = parse("y ~ " + "".join(pieces), ["a", "b"]).terms
        assert len(set(map(frozenset, found))) == len(found)


def test_nested_chains_of_comparisons_are_refused_before_they_double():
    with pytest.raises(ValueError, match="cannot hold another"):
        parse("y ~ I(" + "(0 < " * 15 + "x" + " < 2)" * 15 + ")", [])


@pytest.mark.parametrize(
    ("right", "mend"),
    [
        ("a + (1 | b)", "no random effects .* `cluster`"),
        ("as.factor(a)", r"Write C\(x\)"),
        ("relevel(a, ref='x')", "`reference` option"),
    ],
)
def test_habits_from_r_are_answered(right, mend):
    with pytest.raises(FormulaError, match=mend):
        terms(f"y ~ {right}")

"""L1 penalties and bounds: the optimality conditions hold in every column, however the data is stored."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import logitkit as lk
import oracle
from logitkit.engine import Penalty, largest_strength, solve, solve_path
from logitkit.matrix import Coded, from_array, from_columns
from logitkit.sources import Memory, Rows


def violation(X, y, weights, coef, penalty, intercept=True):
    """The most that moving one coefficient could gain, as a share of the loss."""
    A, coef = np.column_stack([np.ones(len(y)), X]), coef.reshape(len(coef), -1)
    z = A @ coef
    shares = softmax(np.column_stack([0 * z, z]) if z.shape[1] == 1 else z, axis=1)
    residual = (shares - np.eye(shares.shape[1])[y])[:, -z.shape[1] :]
    factors = penalty.strength * np.append(
        0, np.ones(X.shape[1]) if penalty.factors is None else penalty.factors
    )
    spread = np.sqrt(np.average((A - np.average(A, 0, weights)) ** 2, 0, weights))
    spread = np.where(spread > 1e-12, spread, 1) if penalty.standardize else 1
    l1, ridge = (
        (factors * penalty.l1_ratio * spread)[:, None],
        (factors * (1 - penalty.l1_ratio) * spread**2)[:, None],
    )
    slope = (A.T * weights) @ residual + ridge * coef
    curvature = (A.T**2 * weights) @ (shares * (1 - shares))[:, -z.shape[1] :] + ridge + 1e-200
    lower, upper = (side[:, None] for side in penalty.bounds(len(coef)))
    assert (coef >= lower).all() and (coef <= upper).all()
    free = coef * curvature - slope
    best = np.clip((free - free.clip(-l1, l1)) / curvature, lower, upper)
    return (curvature * (best - coef) ** 2)[not intercept :].max() / (
        -weights @ np.log(shares[np.arange(len(y)), y])
    )


def stored(kind, X, rng):
    if kind == "table":
        codes = rng.integers(-1, 6, len(X))
        return from_columns([*X.T.copy(), Coded(codes, 6)], len(X)), np.column_stack(
            [X, codes[:, None] == range(6)]
        )
    X = X * (rng.random(X.shape) < 0.2) if kind == "sparse" else X
    return from_array({"rows": np.array, "columns": np.asfortranarray, "sparse": sp.csr_array}[kind](X)), X


@pytest.mark.parametrize("kind", ["rows", "columns", "sparse", "table"])
@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(60, 4), (400, 30), (80, 600), (2500, 200)]),
    classes=st.sampled_from([2, 2, 3, 4]),
    ratio=st.sampled_from([1.0, 0.5, 0.0]),
    extras=st.sets(st.sampled_from(["weights", "bounds", "factors", "standardize", "units", "no intercept"])),
)
def test_optimality_conditions(kind, seed, shape, classes, ratio, extras):
    rng = np.random.default_rng(seed)
    X, y = oracle.simulate(*shape, classes, seed, strength=2)
    matrix, X = stored(kind, (X + 2) * 10 ** rng.uniform(-2, 2, shape[1]) if "units" in extras else X, rng)
    size, intercept = X.shape[1], "no intercept" not in extras
    weights = rng.integers(0, 5, len(y)).astype(float) if "weights" in extras else np.ones(len(y))
    if len(set(y[weights > 0])) < classes:
        return
    bounds = {"lower": rng.choice([-np.inf, 0, -1e-3, 1e-4], size), "upper": rng.choice([np.inf, 1e-3], size)}
    factors = rng.uniform(0.5, 2, size) * (np.arange(size) > 0) if "factors" in extras else None
    penalty = Penalty(
        10 ** rng.uniform(-0.5, 1.3),
        ratio,
        "standardize" in extras,
        factors,
        **bounds if "bounds" in extras else {},
    )
    source = Memory(Rows(matrix, y, weights if "weights" in extras else None))
    solution = solve(source, classes, ["x"] * size, intercept=intercept, penalty=penalty)
    assert [warning for warning in solution.warnings if not isinstance(warning, lk.SeparationWarning)] == []
    assert violation(X, y, weights, solution.coef, penalty, intercept) < 1e-6


@pytest.mark.parametrize("tolerance", [1e-8, 1e-14])
def test_many_tiny_problems_meet_the_optimality_conditions(tolerance):
    """With few columns, descent soon has nothing left but rounding to follow."""
    rng = np.random.default_rng(0)
    for seed in range(600):
        X, y = oracle.simulate(90, rng.integers(1, 7), seed=seed, strength=2)
        bounds = {"lower": np.zeros(X.shape[1])} if seed % 3 == 0 else {}
        penalty = Penalty(10 ** rng.uniform(-1, 1), rng.choice([1.0, 0.3]), **bounds)
        source, names = Memory(Rows(from_array(X), y)), ["x"] * X.shape[1]
        solution = solve(source, 2, names, penalty=penalty, tolerance=tolerance)
        assert violation(X, y, np.ones(90), solution.coef, penalty) < tolerance


@pytest.mark.parametrize(("shape", "classes"), [((150, 2000), 2), ((3000, 40), 2), ((300, 300), 3)])
def test_a_path_starts_empty_and_is_optimal_throughout(shape, classes):
    X, y = oracle.simulate(*shape, classes, strength=3)
    source, names = Memory(Rows(from_array(X), y)), ["x"] * shape[1]
    top = largest_strength(source, classes, names, penalty=Penalty(l1_ratio=1.0))
    strengths = np.geomspace(top * 1.001, top / 100, 40)
    solutions = solve_path(source, classes, names, strengths, penalty=Penalty(l1_ratio=1.0))
    assert not solutions[0].coef[1:].any() and solutions[1].coef[1:].any()
    for strength, solution in zip(strengths, solutions, strict=True):
        assert violation(X, y, np.ones(len(y)), solution.coef, Penalty(strength, 1.0)) < 1e-6


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("shape", [(300, 4), (30_000, 20), (200, 500)])
def test_a_wild_outlier_does_not_stop_the_lasso_short(shape, label):
    X, y = oracle.simulate(*shape, strength=2)
    X[:, 2] += y
    rest = lk.LogisticRegression(l1_ratio=1).fit(X[1:], y[1:])
    X[0, 2], y[0] = 1e9, label
    model = lk.LogisticRegression(l1_ratio=1).fit(X, y)
    if not label:  # the row pins its column at zero
        rest = lk.LogisticRegression(l1_ratio=1).fit(X[1:] * (np.arange(shape[1]) != 2), y[1:])
    np.testing.assert_allclose(model.predict_proba(X[1:]), rest.predict_proba(X[1:]), atol=2e-3)


def test_a_column_exempt_from_the_penalty_is_named_when_it_separates():
    X, y = oracle.simulate(400, 3)
    data = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=y, flag=(np.arange(400) < 20) * y)
    with pytest.warns(lk.SeparationWarning, match="flag"):
        fit = lk.fit("y ~ .", data, penalty=3.0, l1_ratio=1.0, penalty_factors={"flag": 0})
    rest = lk.fit("y ~ a + b + c", data[data["flag"] == 0], penalty=3.0, l1_ratio=1.0)
    np.testing.assert_allclose(fit.table()["estimate"], [*rest.table()["estimate"], np.inf], atol=1e-5)
    assert lk.fit("y ~ .", data, bounds={"flag": (None, 2)}).table().loc["flag", "estimate"] == 2

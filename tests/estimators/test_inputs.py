import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from sklearn import linear_model

import logitkit as lk
import oracle


def exact(**params):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **params)


STORAGE = {
    "list": np.ndarray.tolist,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "int8": lambda X: X.astype(np.int8),
    "objects": lambda X: X.astype(object),
    "csr": sp.csr_matrix,
    "csc": sp.csc_array,
    "coo": sp.coo_array,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": lambda X: pa.table(list(X.T), names=list("abcdefgh")),
}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("storage", STORAGE)
def test_every_storage_gives_scikit_learns_answer(storage, classes):
    X, y = oracle.simulate(2500, 8, classes)
    X = np.trunc(X * 0.9)
    weights, options = np.random.default_rng(0).random(len(y)), {"C": 0.1, "class_weight": "balanced"}
    model, theirs = (
        lk.LogisticRegression(**options).fit(STORAGE[storage](X), y, weights),
        exact(**options).fit(X, y, weights),
    )
    np.testing.assert_allclose(model.coef_, theirs.coef_, atol=3e-4)
    np.testing.assert_allclose(model.predict_proba(STORAGE[storage](X)), theirs.predict_proba(X), atol=1e-4)


@pytest.fixture
def mixed():
    X, y = oracle.simulate(400, 3)
    colour = pd.Categorical(np.where(X[:, 1] > 0, "red", "blue"), ["red", "unused", "blue"])
    return pd.DataFrame(
        {"colour": colour, "size": X[:, 0], "shape": np.where(X[:, 2] > 1, "round", "flat")}
    ), y


def test_categories_take_one_coefficient_a_level_in_the_frames_order(mixed):
    frame, y = mixed
    expanded = pd.concat(
        [pd.get_dummies(frame["colour"]), frame["size"], pd.get_dummies(frame["shape"])], axis=1
    )
    model, theirs = lk.LogisticRegression().fit(frame, y), exact().fit(expanded, y)
    np.testing.assert_allclose(model.coef_, theirs.coef_, atol=1e-6)
    as_text = pl.from_pandas(frame.astype({"colour": str}))
    np.testing.assert_allclose(model.predict_proba(as_text), theirs.predict_proba(expanded), atol=1e-7)


def test_an_unpenalised_category_is_not_reported_as_collinear(mixed):
    frame, y = mixed
    model = lk.LogisticRegression(C=np.inf).fit(frame, y)
    np.testing.assert_allclose(
        model.predict_proba(frame)[:, 1], lk.fit("y ~ .", frame.assign(y=y)).predict(frame), atol=1e-7
    )


def test_an_unseen_level_is_scored_as_typical_with_a_warning(mixed):
    frame, y = mixed
    model = lk.LogisticRegression().fit(frame, y)
    with pytest.warns(lk.LogitkitWarning, match="'colour'.*'green'"):
        z = model.decision_function(frame.assign(colour="green"))
    np.testing.assert_allclose(z, model.decision_function(frame.assign(colour="unused")), atol=1e-9)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["size", "colour", "shape"]])


def test_each_coefficient_has_a_name(mixed):
    frame, y = mixed
    names = ["colour[red]", "colour[unused]", "colour[blue]", "size", "shape[flat]", "shape[round]"]
    assert lk.LogisticRegression().fit(frame, y).coef_names_.tolist() == names
    assert lk.LogisticRegression().fit(frame[["size"]].to_numpy(), y).coef_names_.tolist() == ["x0"]
    assert not hasattr(lk.LogisticRegression(), "coef_names_")


@pytest.mark.parametrize("name", ["sparse", "num_rows", "column_names", "to_series"])
def test_a_column_may_be_named_like_a_frames_attribute(mixed, name):
    frame, y = mixed
    renamed = frame.rename(columns={"size": name})
    expected = lk.LogisticRegression().fit(frame, y).predict_proba(frame)
    np.testing.assert_array_equal(lk.LogisticRegression().fit(renamed, y).predict_proba(renamed), expected)


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_mixed_number_types_is_its_values(library, rows):
    X, y = oracle.simulate(rows, 4)
    kinds = {"a": np.float32, "b": np.int64, "c": np.uint64, "d": np.int8}
    columns = {name: np.abs(3 * x).astype(kind) for (name, kind), x in zip(kinds.items(), X.T, strict=True)}
    frame, values = library.DataFrame(columns), np.column_stack([*columns.values()])
    model = lk.LogisticRegression(tol=1e-8).fit(frame, y)
    np.testing.assert_allclose(
        model.predict_proba(frame), exact().fit(values, y).predict_proba(values), atol=1e-6
    )


@pytest.mark.parametrize("rows", [50, 40_000])
@pytest.mark.parametrize("C", [1.0, np.inf])
@pytest.mark.parametrize("storage", [np.asarray, np.asfortranarray, sp.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_non_finite_value_is_named(rows, C, storage, value, word):
    X, y = oracle.simulate(rows, 5)
    X[np.abs(X) < 1] = 0
    model = lk.LogisticRegression(C=C).fit(storage(X), y)
    X[rows - 7, 3] = value
    with pytest.raises(lk.DataError, match=f"'x3' holds {word} at row {rows - 7}"):
        model.fit(storage(X), y)
    with pytest.raises(lk.DataError, match=f"{word} at row {rows - 7}"):
        model.predict(storage(X))


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ([[1], [2]], [1, 1], None, "only one class"),
        ([[1], [2]], [0, 1], [1, 0], "Only one class"),
        (np.empty((0, 2)), [], None, "no rows"),
        ([[1], [2]], [0, 1, 1], None, "2 rows but y has 3"),
        ([[1], [2]], [0, 1], [1, -1], "row 1 is negative"),
        ([[1], [2]], [0, 1], [1], "2 rows"),
        ([[1], [2]], [0, np.nan], None, "row 1 is missing"),
        ([[1], [2]], [0.5, 0.7], None, "continuous"),
        ([1, 2], [0, 1], None, "Reshape"),
        (["free prize", "lunch?"], [0, 1], None, "TfidfVectorizer"),
        (pd.Series(["free prize", "lunch?"], [5, 6]), [0, 1], None, "TfidfVectorizer"),
        ([["a"], ["b"]], [0, 1], None, "data frame"),
        ([[1e200], [2]], [0, 1], None, "too large"),
    ],
)
def test_bad_input_names_its_cause(X, y, weights, message):
    with pytest.raises(lk.DataError, match=message):
        lk.LogisticRegression().fit(X, y, weights)

"""Inputs on which other tools go wrong, against answers checked in 60-digit arithmetic."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import logitkit as lk

CASES = sorted((Path(__file__).resolve().parents[3] / "shared" / "hard").glob("*/case.json"))
STORAGE = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "sparse": sp.csr_array,
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
}


def load(path):
    case, table = json.loads(path.read_text()), pd.read_csv(path.with_name("data.csv"))
    params = {name: np.inf if value == "inf" else value for name, value in case["params"].items()}
    if isinstance(params.get("class_weight"), dict):
        params["class_weight"] = {int(label): weight for label, weight in params["class_weight"].items()}
    X = table.filter(regex=r"^x\d+$").to_numpy().astype(case["dtype"])
    return case, params, X, table["y"].to_numpy(), table["weight"].to_numpy() if "weight" in table else None


@pytest.mark.parametrize("copies", [1, 256])
@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_right_at_default_settings(path, storage, copies):
    """Copies of the rows, under as many times the penalty, have the same optimum but take the large path."""
    case, params, X, y, weights = load(path)
    model = lk.LogisticRegression(**params | {"C": params["C"] / copies})
    weights = None if weights is None else np.tile(weights, copies)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(STORAGE[storage](np.tile(X, (copies, 1))), np.tile(y, copies), weights)

    expected = {
        "optimum": [],
        "rank_deficient": [lk.CollinearityWarning],
        "separation": [lk.SeparationWarning],
    }
    assert [warning.category for warning in caught] == expected[case["expect"]]
    if case.get("kind") == "complete":
        assert set(caught[0].message.columns) >= set(case["columns"])
    elif caught:
        assert caught[0].message.columns == case["columns"]
    if "proba" in case:
        np.testing.assert_allclose(
            model.predict_proba(STORAGE[storage](X[:20])), case["proba"], rtol=0, atol=1e-4
        )

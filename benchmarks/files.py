"""Time the way from a CSV file of a million rows to a saved model.

    python benchmarks/files.py [rows]

Peers read with pandas and pickle their model. Each line gives the best of three runs, imports aside.
"""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression

import logitkit as lk


def write(path: Path, rows: int) -> None:
    """Ten measurements and three categories."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 10)).round(4)
    columns = {f"x{i}": X[:, i] for i in range(10)}
    z = X @ rng.normal(size=10) / 3
    for name, count in {"home": 4, "region": 12, "job": 40}.items():
        codes = rng.integers(count, size=rows)
        columns[name] = pl.Series([f"{name}{i:02}" for i in range(count)])[codes]
        z += rng.normal(size=count)[codes] / 3
    pl.DataFrame({"y": (rng.logistic(size=rows) < z).astype(int), **columns}).write_csv(path)


def ours(path: Path) -> float:
    fit = lk.fit("y ~ .", path)
    fit.save(path.with_suffix(".json"))
    return np.ravel(fit.model.coef)[1]


def glum(path: Path) -> float:
    frame = pd.read_csv(path, dtype=dict.fromkeys(["home", "region", "job"], "category"))
    y = frame.pop("y")
    model = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True).fit(frame, y)
    path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    return model.coef_[0]


def scikit_learn(path: Path) -> float:
    frame = pd.get_dummies(pd.read_csv(path), drop_first=True)
    y = frame.pop("y")
    model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(frame, y)
    path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    return model.coef_[0, 0]


def our_reader(path: Path) -> None:
    table = lk.read_table(path)
    table.columns(table.names)


def polars_reader(path: Path) -> None:
    pl.read_csv(path)


def main(rows: int = 10**6) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "data.csv"), rows)
        for run in (polars_reader, our_reader, ours, glum, scikit_learn):
            seconds = []
            for _ in range(3):
                start = time.perf_counter()
                slope = run(path)
                seconds.append(time.perf_counter() - start)
            answer = "" if slope is None else f"first slope {slope:.5f}"
            print(f"{run.__name__:14}{min(seconds):7.3f} s  {answer}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

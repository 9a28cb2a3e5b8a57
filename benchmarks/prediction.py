"""Time prediction against scikit-learn: one row, and frames with categories or text.

python benchmarks/prediction.py [ROWS ...]
"""

import sys
import time

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import logitkit as lk

NUMBERS = [f"x{i}" for i in range(8)]
LEVELS = {"a": 3, "b": 5, "c": 12, "d": 50}


def make_frame(rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, len(NUMBERS))), columns=NUMBERS)
    for name, count in LEVELS.items():
        frame[name] = rng.choice([f"{name}{i}" for i in range(count)], rows)
    return frame


def seconds(call, data, budget=0.15):
    """The least time of a call, in at least two rounds after one to warm up."""
    start = time.perf_counter()
    call(data)
    repeats, times = max(1, int(1e-3 / (time.perf_counter() - start))), []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        for _ in range(repeats):
            call(data)
        times.append(time.perf_counter() - start)
    return min(times) / repeats


def show(case, ours, theirs):
    print(f"| {case} | {ours * 1e6:,.1f} | {theirs * 1e6:,.1f} | {theirs / ours:.1f}x |", flush=True)


def main(sizes):
    train = make_frame(20_000)
    y = np.random.default_rng(0).random(len(train)) < 1 / (1 + np.exp(-train.x0))
    model = lk.fit("y ~ .", train.assign(y=y)).model
    encoder = make_column_transformer((OneHotEncoder(drop="first"), list(LEVELS)), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10))
    pipeline.fit(train, y)
    np.testing.assert_allclose(model.predict(train), pipeline.predict_proba(train)[:, 1], atol=1e-6)

    print("| Case | logitkit, microseconds | scikit-learn | Ratio |\n|---|--:|--:|--:|")
    # scikit-learn's best case: an array of a dozen numbers, with nothing to encode.
    X = np.random.default_rng(0).normal(size=(len(y), 12))
    bare, row = seconds(LogisticRegression().fit(X, y).predict_proba, X[:1]), train[:1].to_dict("records")[0]
    show("One row", seconds(model.predict_one, row), bare)
    curved = lk.fit("y ~ . + ns(x0, 3) - x0 + I(x1**2) + a:x2", train.assign(y=y)).model
    show("One row, with a spline, a square and an interaction", seconds(curved.predict_one, row), bare)
    for rows in sizes:
        text = make_frame(rows)
        frames = {
            "pandas categories": text.astype(dict.fromkeys(LEVELS, "category")),
            "pandas text": text,
            "Polars categories": pl.from_pandas(text).cast(dict.fromkeys(LEVELS, pl.Categorical)),
            "Polars text": pl.from_pandas(text),
        }
        for name, frame in frames.items():
            show(
                f"{rows:,} rows, {name}",
                seconds(model.predict, frame),
                seconds(pipeline.predict_proba, frame),
            )


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [100, 1_000, 10_000, 300_000])

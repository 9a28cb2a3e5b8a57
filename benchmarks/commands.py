"""Time whole `logitkit fit` processes on the race's shapes, beside a script that does the same job.

    python benchmarks/commands.py [SHAPE ...] [--seed N] [--scale S]

Each reads a file (CSV, or LIBSVM if sparse), fits, and saves the model. The script reads with pandas or
scikit-learn and fits with a peer at its default tolerance, so it may stop short. The best of two runs counts.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file
from workloads import Problem, make

PEERS = {
    "rows-100": "newton-cholesky",
    "rows-100-l1": "liblinear",
    "columns-5000": "lbfgs",
    "rows-100-wide": "newton-cg",
    "classes-100": "lbfgs",
    "levels-100000": "newton-cg",
    "rare": "newton-cholesky",
    "weights": "newton-cholesky",
    "weak": "newton-cholesky",
    "weak-text": "liblinear",
    "strong": "lbfgs",
    "csc-l1": "liblinear",
    "polars-text": "newton-cholesky",
}
SCRIPT = """
import pickle, sys
from sklearn.linear_model import LogisticRegression
path, solver, C, l1_ratio = sys.argv[1:]
weights = None
if path.endswith(".csv"):
    import pandas as pd
    X = pd.read_csv(path, engine="pyarrow")
    y, weights = X.pop("y"), X.pop("w") if "w" in X else None
    if len(text := X.select_dtypes(exclude="number").columns):
        from sklearn.compose import make_column_transformer
        from sklearn.preprocessing import OneHotEncoder
        X = make_column_transformer((OneHotEncoder(), text), remainder="passthrough").fit_transform(X)
else:
    from sklearn.datasets import load_svmlight_file
    X, y = load_svmlight_file(path)
    X.indices, X.indptr = X.indices.astype("int32"), X.indptr.astype("int32")
model = LogisticRegression(C=float(C), l1_ratio=float(l1_ratio), solver=solver, max_iter=5000)
pickle.dump(model.fit(X, y, weights), open(path + ".pickle", "wb"))
"""


def write(problem: Problem, folder: str) -> Path:
    X = problem.X
    if sp.issparse(X):
        dump_svmlight_file(X, problem.y, str(path := Path(folder, "data.libsvm")))
        return path
    frame = pl.from_pandas(X) if hasattr(X, "columns") else pl.from_numpy(X)
    frame = frame.with_columns(y=problem.y, **{} if problem.weights is None else {"w": problem.weights})
    frame.write_csv(path := Path(folder, "data.csv"), float_precision=5)
    return path


def seconds(*command: object) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(PEERS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    args = parser.parse_args()
    for shape in args.shapes:
        problem = make(shape, args.seed, args.scale)
        flags = ["--penalty", 1 / problem.C, "--l1-ratio", problem.l1_ratio]
        flags += [] if problem.weights is None else ["--weights", "w"]
        with tempfile.TemporaryDirectory() as folder:
            path = write(problem, folder)
            ours = seconds("-m", "logitkit", "fit", path, "y ~ .", *flags, "-o", path.with_suffix(".json"))
            theirs = seconds("-c", SCRIPT, path, PEERS[shape], problem.C, problem.l1_ratio)
        print(f"{shape:18} logitkit {ours:.3g} {theirs / ours:.1f}x, {PEERS[shape]} {theirs:.3g}", flush=True)


if __name__ == "__main__":
    main()

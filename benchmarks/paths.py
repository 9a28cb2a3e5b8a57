"""Race lasso paths against adelie and R's glmnet, on one grid, to within 1e-6 of the best objective.

    python benchmarks/paths.py [wide-l1 tall-scaled mnist] [--seed N]

The grid is glmnet's: 100 values down to 0.01 of the largest on wide data, and to 0.0001 on tall data.
On mnist it has 20 values down to C = 1. Each peer's tolerance is tightened until it is accurate at every
value, and only that run counts. Set ADELIE_PYTHON as for race.py; glmnet needs Rscript.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from workloads import Problem, make

GAP = 1e-6
SCALES = {"wide-l1": 1.0, "tall-scaled": 0.2, "mnist": 1.0}
Run = tuple[float, np.ndarray]  # seconds; coefficients as (penalties, classes, 1 + columns)

GLMNET = """
suppressMessages(library(glmnet)); a <- commandArgs(TRUE); setwd(a[1]); glmnet.control(fdev = 0, devmax = 1)
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- read("y"); X <- matrix(read("X"), length(y)); many <- max(y) > 1
seconds <- system.time(fit <- glmnet(X, y, if (many) "multinomial" else "binomial", lambda = read("grid"),
  standardize = FALSE, thresh = as.numeric(a[2]), maxit = 1e7))[["elapsed"]]
b <- if (many) coef(fit) else list(coef(fit))
writeBin(c(seconds, unlist(lapply(b, function(m) as.vector(as.matrix(m))))), "out")
"""
ADELIE = """
import os, sys, time, adelie as ad, numpy as np
os.chdir(sys.argv[1]); tol, cores = float(sys.argv[2]), len(os.sched_getaffinity(0))
y, grid = np.fromfile("y"), np.fromfile("grid"); X = np.fromfile("X").reshape(-1, len(y)).T
start = time.perf_counter()
state = ad.grpnet(ad.matrix.dense(X, n_threads=cores), ad.glm.binomial(y), lmda_path=grid, tol=tol,
                  irls_tol=tol, early_exit=False, n_threads=cores, progress_bar=False)
seconds = time.perf_counter() - start
np.append(seconds, np.column_stack([state.intercepts, state.betas.toarray()])).tofile("out")
"""
PEERS = {
    "glmnet": ["Rscript", "-e", GLMNET],
    "adelie": [os.environ.get("ADELIE_PYTHON", sys.executable), "-c", ADELIE],
}


def ours(problem: Problem, penalties: np.ndarray) -> Run:
    import logitkit as lk

    times = []
    for _ in range(3):
        start = time.perf_counter()
        path = lk.path(problem.X, problem.y, penalties=penalties)
        times.append(time.perf_counter() - start)
    return min(times), path.coefficients.to_numpy().T.reshape(len(penalties), -1, problem.X.shape[1] + 1)


def peer(name: str, folder: Path, columns: int, count: int) -> Callable[[float], Run]:
    def run(tolerance: float) -> Run:
        subprocess.run([*PEERS[name], str(folder), str(tolerance)], check=True, stderr=subprocess.DEVNULL)
        out = np.fromfile(folder / "out")
        return out[0], out[1:].reshape(-1, count, columns + 1).transpose(1, 0, 2)

    return run


def objectives(problem: Problem, penalties: np.ndarray, coefs: np.ndarray) -> np.ndarray:
    each = (replace(problem, C=1 / penalty, l1_ratio=1.0) for penalty in penalties)
    return np.array([one.objective(coef[:, 1:], coef[:, 0]) for one, coef in zip(each, coefs, strict=True)])


def race(name: str, seed: int) -> None:
    problem = make(name, seed, SCALES[name])
    (rows, columns), binary = problem.X.shape, problem.y.max() == 1
    events = np.eye(problem.y.max() + 1)[problem.y]
    largest = np.abs(problem.X.T @ (events - events.mean(axis=0))).max()
    penalties = (
        np.geomspace(largest, largest * (1e-2 if rows < columns else 1e-4), 100)
        if binary
        else np.geomspace(largest, 1, 20)
    )
    seconds, coefs = ours(problem, penalties)
    mine = objectives(problem, penalties, coefs)
    print(f"{name}: logitkit {seconds:.3g} s", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for file, values in (("X", problem.X.T), ("y", problem.y), ("grid", penalties / rows)):
            np.ascontiguousarray(values, float).tofile(Path(folder, file))
        for rival in PEERS if binary else ["glmnet"]:
            for tolerance in 10.0 ** -np.arange(7, 14):
                theirs, coefs = peer(rival, Path(folder), columns, len(penalties))(tolerance)
                ratio = objectives(problem, penalties, coefs) / mine
                behind, ahead = ratio.max() - 1, 1 - ratio.min()
                print(
                    f"  {rival} at {tolerance:g}: {theirs:.3g} s ({theirs / seconds:.1f}x), "
                    f"its gap {behind:.0e}, ours {max(ahead, 0):.0e}",
                    flush=True,
                )
                if behind <= GAP:
                    break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(SCALES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for workload in arguments.workloads:
        race(workload, arguments.seed)

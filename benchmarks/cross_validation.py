"""Race `LogisticRegressionCV` against scikit-learn's: five folds, ten values of C, log loss, and the refit.

    python benchmarks/cross_validation.py [WORKLOAD ...] [--seed N] [--scale S] [--solvers a,b]

A run counts if each of its 51 fits is within --gap (relative) of the best objective that any run found.
logitkit runs at its defaults. scikit-learn gets one-hot columns untimed, and its best solver, tolerance
and `n_jobs`. Every contender runs in a process of its own, warm. Where scikit-learn never gets that close,
as on adult's raw columns at large C, the lead is over its closest runs, and so is a lower bound.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import time
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from race import BLAS_HANDICAPS, GAP, TOLERANCES
from sklearn import linear_model
from sklearn.model_selection import StratifiedKFold
from workloads import Problem, make

CS = np.logspace(-4, 4, 10)
RIVALS = {"adult": "newton-cholesky", "text-l2": "newton-cg"}


class Run(NamedTuple):
    label: str
    seconds: float
    C: float
    objectives: list[float]  # of each fold at each C, then of the refit


def _objectives(problem: Problem, folds: list[Any], model: Any) -> list[float]:
    X, values = problem.matrix(), []
    for (train, _), path in zip(folds, model.coefs_paths_[:, 0], strict=True):
        part = Problem(X[train], problem.y[train])
        values += [replace(part, C=C).objective(w[:, :-1], w[:, -1]) for C, w in zip(CS, path, strict=True)]
    return [*values, Problem(X, problem.y, model.C_).objective(model.coef_, model.intercept_)]


def _gap(run: Run, runs: list[Run]) -> float:
    """The worst of its fits. Refits are compared only at the same C."""
    best = np.min([other.objectives for other in runs], axis=0)
    best[-1] = min(other.objectives[-1] for other in runs if other.C == run.C)
    return float(np.max(run.objectives / best - 1))


def _climb(
    workload: str, seed: int, scale: float, solver: str, jobs: int, gap: float, ours: list[Any]
) -> None:
    """Print a run for each tolerance, until one is as accurate as `ours`."""
    warnings.simplefilter("ignore")
    problem = make(workload, seed, scale)
    folds = list(StratifiedKFold(5).split(problem.y, problem.y))
    shared = {"Cs": CS, "cv": folds, "scoring": "neg_log_loss", "use_legacy_attributes": False}

    def timed(label: str, model: Any, X: Any) -> Run:
        time.sleep(0.2)  # let BLAS threads stop spinning after the objective's products
        start = time.perf_counter()
        model.fit(X, problem.y)
        run = Run(label, time.perf_counter() - start, model.C_, _objectives(problem, folds, model))
        print(json.dumps(run), flush=True)
        return run

    if solver == "logitkit":
        from logitkit import LogisticRegressionCV

        for _ in range(3):
            timed(solver, LogisticRegressionCV(**shared), problem.X)
        return
    X = problem.matrix()
    for tol in TOLERANCES[3:]:
        model = linear_model.LogisticRegressionCV(
            solver=solver, tol=tol, max_iter=5000, n_jobs=jobs, **shared
        )
        label = f"{solver} tol={tol:g} n_jobs={jobs}"
        run = timed(label, model, X)
        if _gap(run, [run, Run(*ours)]) <= gap:
            timed(label, model, X)
            return


def _runs(job: list[Any], limit: float) -> list[Run]:
    env = {k: v for k, v in os.environ.items() if k not in BLAS_HANDICAPS}
    command = [sys.executable, __file__, "--climb", json.dumps(job)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, process_group=0) as child:
        try:
            output = child.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired as late:
            output = late.stdout or b""
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGTERM)  # with joblib's workers, which would run on
    return [Run(*json.loads(line)) for line in output.splitlines() if line.startswith(b"[")]


def race(workload: str, args: argparse.Namespace) -> None:
    problem = [workload, args.seed, args.scale]
    runs = _runs([*problem, "logitkit", 1, args.gap, []], args.limit)
    if not runs:
        sys.exit(f"logitkit did not finish {workload} within --limit.")
    for solver in (args.solvers or RIVALS.get(workload, "newton-cg")).split(","):
        for jobs in (-1, 1):
            runs += _runs([*problem, solver, jobs, args.gap, runs[0]], args.limit)
    fastest = {run.label: run for run in sorted(runs, key=lambda run: -run.seconds)}
    for label, run in sorted(fastest.items()):
        print(f"  {label:38} {run.seconds:7.3f} s   gap {_gap(run, runs):.0e}   C={run.C:.3g}")
    ours = fastest.pop("logitkit")
    if not fastest or _gap(ours, runs) > args.gap:
        print(f"{workload}: no result, as scikit-learn ran out of time or logitkit missed the gap")
        return
    closest = min(_gap(run, runs) for run in fastest.values())
    enough = args.gap if closest <= args.gap else 2 * closest
    lead = min(run.seconds for run in fastest.values() if _gap(run, runs) <= enough) / ours.seconds
    note = "" if closest <= args.gap else f" at least: scikit-learn came no closer than {closest:.0e}"
    print(f"{workload}: {lead:.1f}x{note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(RIVALS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--solvers", help="scikit-learn's; by default the workload's fastest")
    parser.add_argument("--gap", type=float, default=GAP)
    parser.add_argument("--limit", type=float, default=900.0, help="seconds for one contender")
    parser.add_argument("--climb", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.climb:
        _climb(*json.loads(args.climb))
        return
    for workload in args.workloads:
        race(workload, args)


if __name__ == "__main__":
    main()

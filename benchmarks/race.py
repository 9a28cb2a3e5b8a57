"""Race logitkit against its peers: time to come within 1e-6 (relative) of the best objective.

    python benchmarks/race.py [WORKLOAD ...] [--seed N] [--scale S] [--peers a,b] [--limit SECONDS]

logitkit runs at its defaults. Each peer gets its most favourable tolerance and untimed
preparation, and runs both with threaded BLAS and without, since some gain from that. Every
contender runs in a process of its own, warm. By default only a workload's two fastest peers run.
adelie pins an old NumPy: install it in another environment and set ADELIE_PYTHON.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from typing import NamedTuple

from peers import PEERS
from workloads import WORKLOADS, make

GAP = 1e-6
TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10)
BLAS_HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
RIVALS = {
    "small": "adelie,newton-cholesky",
    "tall-raw": "glum,adelie",
    "tall-scaled": "newton-cholesky,glum",
    "embeddings": "intelex,newton-cholesky",
    "categories": "glum,adelie",
    "classes": "newton-cg,intelex",
    "text-l2": "newton-cg,liblinear",
    "text-l1": "adelie,liblinear",
    "topics": "newton-cg,lbfgs",
    "wide-l1": "adelie,skglm",
    "adult": "glum,liblinear",
    "flights": "glum,newton-cholesky",
    "sms": "liblinear,newton-cg",
    "mnist": "newton-cg,intelex",
}


class Run(NamedTuple):
    seconds: float
    objective: float


def _climb(workload: str, seed: int, scale: float, peer: str, best: float) -> None:
    """Print a run for each tolerance, going one past the first that reaches `best`."""
    warnings.simplefilter("ignore")
    problem = make(workload, seed, scale)
    fit = PEERS[peer](problem)
    if fit is None:
        return
    reached = 0
    for tol in TOLERANCES[:1] if peer == "logitkit" else TOLERANCES:
        times: list[float] = []
        while len(times) < 3 or sum(times) < 0.3:
            if times and times[-1] > 0.01:
                time.sleep(0.2)  # let BLAS threads stop spinning after the objective's products
            start = time.perf_counter()
            answer = fit(tol)
            times.append(time.perf_counter() - start)
            objective = problem.objective(*answer)
            print(json.dumps(Run(times[-1], objective)), flush=True)
            if peer != "logitkit" and (reached or objective > best * (1 + GAP)):
                break
        reached += objective <= best * (1 + GAP) < float("inf")
        if reached == 2:
            return


def _runs(job: list[object], peer: str, limit: float, **extra_env: str) -> list[Run]:
    python = os.environ.get(f"{peer.upper()}_PYTHON", sys.executable)
    command = [python, __file__, "--climb", json.dumps(job)]
    env = {k: v for k, v in os.environ.items() if k not in BLAS_HANDICAPS} | extra_env
    try:
        done = subprocess.run(command, env=env, capture_output=True, timeout=limit, check=False)
        output = done.stdout
        if done.returncode:
            print(f"{peer} failed:", done.stderr.decode()[-200:], file=sys.stderr)
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    return [Run(*json.loads(line)) for line in output.splitlines() if line.startswith(b"[")]


def race(workload: str, peers: list[str], seed: int, scale: float, limit: float) -> dict[str, float]:
    """Seconds for each contender that reached the optimum, fastest first."""
    runs: dict[str, list[Run]] = {}
    best = float("inf")
    for peer in peers:
        job: list[object] = [workload, seed, scale, peer, best]
        runs[peer] = _runs(job, peer, limit)
        if peer != "logitkit":
            runs[peer] += _runs(job, peer, limit, OPENBLAS_NUM_THREADS="1")
        best = min([best, *(run.objective for run in runs[peer])])
    good = {p: [r.seconds for r in rs if r.objective <= best * (1 + GAP)] for p, rs in runs.items()}
    return dict(sorted(((p, min(ts)) for p, ts in good.items() if ts), key=lambda item: item[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--peers", help=f"any of {', '.join(PEERS)}")
    parser.add_argument("--limit", type=float, default=45.0, help="seconds for one contender")
    parser.add_argument("--climb", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.climb:
        _climb(*json.loads(args.climb))
        return
    for workload in args.workloads:
        peers = (args.peers or f"logitkit,{RIVALS[workload]}").split(",")
        times = race(workload, peers, args.seed, args.scale, args.limit)
        others = [t for peer, t in times.items() if peer != "logitkit"]
        lead = f"{others[0] / times['logitkit']:.1f}x" if others and "logitkit" in times else "-"
        print(f"{workload:12} {lead:>6} ", ", ".join(f"{p} {t:.3g}" for p, t in times.items()), flush=True)


if __name__ == "__main__":
    main()

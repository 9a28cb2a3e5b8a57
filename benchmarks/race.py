"""Race logitkit against its peers: time to come within 1e-6 (relative) of the best objective.

    python benchmarks/race.py [WORKLOAD ...] [--shapes] [--seed N] [--scale S] [--peers a,b] [--limit SECONDS]

logitkit runs at its defaults, as the estimator and as `lk.fit`; a gap past 1e-6 is printed. Each peer
gets its most favourable tolerance and untimed preparation, and runs both with threaded BLAS and without,
since some gain from that. Every contender runs in a process of its own, warm. By default only the peers
that have been fastest on a workload run.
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
from workloads import SHAPES, WORKLOADS, make

GAP = 1e-6
OURS = ("logitkit", "lk.fit")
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
    "wide-l1": "adelie,skglm",
    "adult": "glum,liblinear",
    "flights": "glum,newton-cholesky",
    "sms": "liblinear,newton-cg",
    "mnist": "newton-cg,intelex",
    "rows-100": "adelie",
    "rows-100-l1": "adelie",
    "rows-150-classes": "newton-cholesky",
    "rows-5000": "adelie,intelex",
    "rows-5000-l1": "adelie",
    "tall-l1": "glum",
    "sms-l1": "liblinear",
    "columns-5000": "intelex",
    "columns-5000-wide": "lbfgs",
    "rows-100-wide": "newton-cg",
    "classes-100": "intelex",
    "classes-wide": "intelex,newton-cg",
    "topics": "newton-cg",
    "news": "newton-cg",
    "counts": "newton-cg,liblinear",
    "levels-100000": "adelie",
    "rare": "glum",
    "weights": "glum",
    "no-penalty": "glum",
    "weak": "intelex",
    "weak-text": "liblinear",
    "weak-mnist": "newton-cg",
    "strong": "intelex",
    "strong-text": "lbfgs",
    "column-major": "newton-cholesky",
    "csc": "newton-cg",
    "csc-l1": "adelie",
    "polars-text": "glum",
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
    for tol in TOLERANCES[:1] if peer in OURS else TOLERANCES:
        times: list[float] = []
        while len(times) < 3 or sum(times[1:]) < 0.3:  # the first run loads libraries
            if times and times[-1] > 0.01:
                time.sleep(0.2)  # let BLAS threads stop spinning after the objective's products
            start = time.perf_counter()
            answer = fit(tol)
            times.append(time.perf_counter() - start)
            objective = problem.objective(*answer)
            print(json.dumps(Run(times[-1], objective)), flush=True)
            if peer not in OURS and (reached or objective > best * (1 + GAP)):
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


def race(workload: str, peers: list[str], seed: int, scale: float, limit: float) -> str:
    """Our leads, then the seconds of each peer that reached the optimum, fastest first."""
    runs: dict[str, list[Run]] = {}
    best = float("inf")
    for peer in peers:
        job: list[object] = [workload, seed, scale, peer, best]
        runs[peer] = _runs(job, peer, limit)
        if peer not in OURS:
            runs[peer] += _runs(job, peer, limit, OPENBLAS_NUM_THREADS="1")
        best = min([best, *(run.objective for run in runs[peer])])
    ours = {peer: min(found) for peer in OURS if (found := runs.pop(peer, None))}
    good = {p: [r.seconds for r in rs if r.objective <= best * (1 + GAP)] for p, rs in runs.items()}
    times = sorted((min(ts), p) for p, ts in good.items() if ts)
    cells = []
    for name, (seconds, objective) in ours.items():
        lead = f" {times[0][0] / seconds:.1f}x" if times else ""
        gap = f" (gap {objective / best - 1:.0e})" if objective > best * (1 + GAP) else ""
        cells.append(f"{name} {seconds:.3g}{lead}{gap}")
    return ", ".join([*cells, *(f"{peer} {seconds:.3g}" for seconds, peer in times)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--shapes", action="store_true", help="race the odd shapes, not the main workloads")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--peers", help=f"any of {', '.join(PEERS)}")
    parser.add_argument("--limit", type=float, default=45.0, help="seconds for one contender")
    parser.add_argument("--climb", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.climb:
        _climb(*json.loads(args.climb))
        return
    for workload in args.workloads or (SHAPES if args.shapes else WORKLOADS):
        peers = args.peers.split(",") if args.peers else [*OURS, *RIVALS[workload].split(",")]
        print(f"{workload:18}", race(workload, peers, args.seed, args.scale, args.limit), flush=True)


if __name__ == "__main__":
    main()

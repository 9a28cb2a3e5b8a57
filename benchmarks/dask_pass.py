"""What one Newton pass over 20 columns costs on Dask: its bytes, its overhead, and its arithmetic.

python benchmarks/dask_pass.py
"""

import pickle
import time
from functools import partial
from typing import Any

import dask
import numpy as np
from distributed import Client

from logitkit.engine.likelihood import _sums
from logitkit.families import Binomial
from logitkit.matrix import from_columns
from logitkit.sources import Cluster, Rows

COLUMNS = 20
NEWTON_PASS = partial(_sums, Binomial(), np.full(COLUMNS + 1, 0.1), False, True)


def partition(rows: int) -> Rows:
    X = np.random.default_rng(0).standard_normal((COLUMNS, rows))
    return Rows(from_columns(list(X), rows), (X[0] > 0).view(np.uint8))


def one_pass(partitions: int, rows: int) -> tuple[float, Any]:
    source = Cluster([dask.delayed(partition, pure=False)(rows) for _ in range(partitions)]).kept()
    best = np.inf
    for _ in range(4):
        start = time.perf_counter()
        sums = source.sum(NEWTON_PASS)
        best = min(best, time.perf_counter() - start)
    return best, sums


if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        for partitions in (2, 32, 200):
            seconds, sums = one_pass(partitions, 100)
            print(f"{partitions} partitions of 100 rows: {1e3 * seconds:.0f} ms")
        print(f"2 partitions of 5M rows: {1e3 * one_pass(2, 5_000_000)[0]:.0f} ms")
    print(f"Each partition: {len(pickle.dumps(NEWTON_PASS)):,} bytes out, {len(pickle.dumps(sums)):,} back")

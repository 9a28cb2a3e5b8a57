"""How a fit's time and extra memory grow when each of the race's shapes has ten times the rows.

python benchmarks/growth.py [SHAPE ...] [--seed N] [--scale S]
"""

import argparse
import timeit
import tracemalloc
from functools import partial

from peers import PEERS
from workloads import SHAPES, make

REAL = ("sms-l1", "weak-mnist")  # the same at every scale


def measure(shape: str, seed: int, scale: float) -> tuple[float, float]:
    """Seconds, and the peak of what NumPy allocates, in MiB."""
    fit = partial(PEERS["logitkit"](make(shape, seed, scale)), 0)
    seconds = min(timeit.repeat(fit, number=1, repeat=2))
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[shape for shape in SHAPES if shape not in REAL])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=0.4)
    args = parser.parse_args()
    for shape in args.shapes:
        (time, memory), (long, large) = (measure(shape, args.seed, args.scale * k) for k in (1, 10))
        growth = f"{time:.3g} to {long:.3g} s ({long / time:.1f}x), {memory:.3g} to {large:.3g} MiB"
        print(f"{shape:18} {growth} ({large / memory:.1f}x)", flush=True)


if __name__ == "__main__":
    main()

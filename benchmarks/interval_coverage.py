"""How often 95% intervals hold the true coefficient, in seeded simulations.

    python benchmarks/interval_coverage.py [--runs N] [--seed N]

An infinite estimate has no interval, and counts as a miss. The last rows show what the methods are for.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

import logitkit as lk

TRUTH = 1.0
Data = dict[str, np.ndarray]


def independent(rows: int, exposed: float, base: float) -> Callable[[np.random.Generator], Data]:
    def draw(rng: np.random.Generator) -> Data:
        x, z = np.arange(rows) < exposed * rows, rng.standard_normal(rows)
        return {"x": x, "z": z, "y": rng.random(rows) < expit(base + TRUTH * x + 0.5 * z)}

    return draw


def clustered(rng: np.random.Generator, clusters: int = 120, size: int = 10) -> Data:
    """A cluster's rows often share one random draw. Each row's own chance, and so the truth, is unchanged."""
    group = np.repeat(np.arange(clusters), size)
    x, z = group % 2 == 0, rng.standard_normal(len(group))
    luck = np.where(rng.random(len(group)) < 0.7, rng.random(clusters)[group], rng.random(len(group)))
    return {"x": x, "z": z, "id": group, "y": luck < expit(-0.5 + TRUTH * x + 0.5 * z)}


SETTINGS: list[tuple[str, Callable[[np.random.Generator], Data], dict[str, Any], str]] = [
    ("Wald, 500 rows", independent(500, 0.5, -0.5), {}, "wald"),
    ("HC3, 500 rows", independent(500, 0.5, -0.5), {"robust": "HC3"}, "wald"),
    ("Profile, 150 rows", independent(150, 0.5, -0.5), {}, "profile"),
    ("Clustered, 120 clusters", clustered, {"cluster": "id"}, "wald"),
    ("Firth, 40 rows, 6 exposed", independent(40, 0.15, 0.0), {"firth": True}, "profile"),
    ("(no Firth on the same)", independent(40, 0.15, 0.0), {}, "profile"),
    ("(clusters ignored)", clustered, {}, "wald"),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lk.SeparationWarning)
    print(f"Simulation error: about {1.96 * np.sqrt(0.95 * 0.05 / arguments.runs):.1%} either way")
    for name, draw, options, interval in SETTINGS:
        rng, hits = np.random.default_rng(arguments.seed), 0
        for _ in range(arguments.runs):
            row = lk.fit("y ~ x + z", draw(rng), **options).table(interval=interval).loc["x"]
            hits += row["conf_low"] <= TRUTH <= row["conf_high"]
        print(f"{name:28} {hits / arguments.runs:.1%}", flush=True)

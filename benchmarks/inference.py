"""Time tables of errors on the flights data, and profile intervals and Firth's method on 20,000 x 30.

    python benchmarks/inference.py [flights] [intervals]

Peers: glum, statsmodels, firthmodels, and R with MASS and brglm2. Each line checks that the answers agree.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from workloads import DATA, make

import logitkit as lk

FORMULA = "y ~ carrier + origin + dest + C(hour) + C(month) + dep_delay"
R = """
suppressMessages({library(MASS); library(brglm2)}); d <- read.csv(commandArgs(TRUE)[1])
cat(system.time(ends <- suppressMessages(confint(glm(y ~ ., binomial, d))))[["elapsed"]], ends[2, 1], "")
seconds <- system.time(fit <- glm(y ~ ., binomial, d, method = brglmFit, type = "AS_mean"))[["elapsed"]]
cat(seconds, coef(fit)[2])
"""


def timed(job: Callable[[], Any], runs: int = 5) -> tuple[float, Any]:
    best = np.inf
    for _ in range(runs):
        start = time.perf_counter()
        answer = job()
        best = min(best, time.perf_counter() - start)
    return best, answer


def report(job: str, ours: tuple[float, float], peers: dict[str, tuple[float, float]]) -> None:
    print(f"{job}: logitkit {ours[0]:.3g} s")
    for peer, (seconds, answer) in peers.items():
        difference = abs(answer / ours[1] - 1)
        print(
            f"  {peer} {seconds:.3g} s ({seconds / ours[0]:.1f}x), answers differ by {difference:.0e}",
            flush=True,
        )


def flights() -> None:
    import glum
    import statsmodels.formula.api as smf

    whole = pd.read_parquet(DATA / "flights.parquet")
    data = whole[whole["dest"] != "LEX"]

    def with_glum() -> float:
        model = glum.GeneralizedLinearRegressor(family="binomial", alpha=0, formula=FORMULA, drop_first=True)
        return model.fit(data).coef_table(data, data["y"], robust=False, dispersion=1)["se"]["dep_delay"]

    def ours(frame: pd.DataFrame, **options: Any) -> tuple[float, float]:
        return timed(lambda: lk.fit(FORMULA, frame, **options).table()["std_error"]["dep_delay"])

    peers = {
        "glum": timed(with_glum, 2),
        "statsmodels": timed(lambda: smf.logit(FORMULA, data).fit(disp=0).bse["dep_delay"], 1),
    }
    report("Frame to table of errors", ours(data), peers)
    fit = lk.fit(FORMULA, whole)
    others = {
        "with LEX": ours(whole),
        "clustered": ours(whole, cluster="distance"),
        "anova": timed(fit.anova, 1),
        "effects": timed(fit.effects, 1),
    }
    print("  " + ", ".join(f"{job} {seconds:.3g} s" for job, (seconds, _) in others.items()))


def intervals() -> None:
    from firthmodels import FirthLogisticRegression

    problem = make("tall-scaled", seed=5, scale=0.04)
    X, y = np.ascontiguousarray(problem.X[:, :30]), problem.y
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).assign(y=y).to_csv(Path(folder, "d.csv"), index=False)
        r = [float(word) for word in subprocess.check_output(["Rscript", "-e", R, f"{folder}/d.csv"]).split()]

    def low(**options: Any) -> tuple[float, float]:
        return timed(lambda: lk.fit(X, y, **options).table(interval="profile")["conf_low"]["x0"])

    report("Profile intervals", low(), {"R": (r[0], r[1])})
    backends = {f"firthmodels ({name})": FirthLogisticRegression(backend=name) for name in ("numba", "numpy")}
    peers = {name: timed(lambda model=model: model.fit(X, y).coef_[0]) for name, model in backends.items()}
    report(
        "Firth",
        timed(lambda: lk.fit(X, y, firth=True).table()["estimate"]["x0"]),
        peers | {"R": (r[2], r[3])},
    )
    peers = {
        name: timed(lambda model=model: model.fit(X, y).conf_int(method="pl")[0, 0], 2)
        for name, model in backends.items()
    }
    report("Firth with profile intervals", low(firth=True), peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["flights", "intervals"]:
        {"flights": flights, "intervals": intervals}[part]()

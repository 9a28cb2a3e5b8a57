"""Time statistical calls beside their peers. Each line checks that the answers agree.

    python benchmarks/inference.py [small] [questions] [wide] [flights] [intervals]

small: a fit, its table and its summary, on 100 and 1,000 rows, beside statsmodels.
questions: evaluate, vif, diagnostics, effects and anova, on 1,000 and 300,000 rows.
wide: how a penalised fit's table and summary grow with its levels and columns.
flights, intervals: tables of errors on the flights data; profile intervals and Firth's method on 20,000 x 30,
beside glum, statsmodels, firthmodels, and R with MASS and brglm2. These two run only if named.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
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
    """The best of `runs`, or of fewer once they have taken two seconds. Never of one, which may compile."""
    best, deadline = np.inf, time.perf_counter() + 2
    for run in range(runs):
        start = time.perf_counter()
        answer = job()
        best = min(best, time.perf_counter() - start)
        if run and time.perf_counter() > deadline:
            break
    return best, answer


def report(job: str, ours: tuple[float, float], peers: dict[str, tuple[float, float]]) -> None:
    print(f"{job}: logitkit {ours[0]:.3g} s")
    for peer, (seconds, answer) in peers.items():
        difference = abs(answer / ours[1] - 1)
        print(
            f"  {peer} {seconds:.3g} s ({seconds / ours[0]:.1f}x), answers differ by {difference:.0e}",
            flush=True,
        )


def race(job: str, ours: Callable[[], float], peer: Callable[[], float]) -> None:
    ours()  # may compile
    (seconds, answer), (theirs, other) = timed(ours, 30), timed(peer, 10)
    figures = f"{1e3 * seconds:9.2f} ms, peer {1e3 * theirs:9.2f} ms, {theirs / seconds:6.1f}x"
    print(f"{job:36}{figures}, answers differ by {abs(other / answer - 1):.0e}", flush=True)


def sample(rows: int, width: int) -> tuple[pd.DataFrame, np.ndarray, str]:
    """A table with each kind of outcome, its numbers as an array, and a formula's right side."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, width))
    latent = X @ np.resize([0.5, -0.3, 0.2], width) + rng.logistic(size=rows)
    data = pd.DataFrame(X).add_prefix("x").assign(g=rng.choice([*"abc"], rows))
    terms = " + ".join(data.columns)
    return (
        data.assign(y=(latent > 0) * 1, grade=np.digitize(latent, [-1, 1]), set=np.arange(rows) // 5),
        X,
        terms,
    )


def small() -> None:
    import statsmodels.api as sm
    from statsmodels.discrete.conditional_models import ConditionalLogit
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    def ours(*inputs: Any, **options: Any) -> float:
        fit = lk.fit(*inputs, **options)
        str(fit)
        fit.table()
        return fit.stats.loglik

    def theirs(model: Callable[[], Any], **options: Any) -> float:
        result = model().fit(disp=0, **options)
        str(result.summary())
        return result.llf

    for rows in (100, 1000):
        data, X, terms = sample(rows, 5)
        sets, ones = data["set"].to_numpy(), sm.add_constant(X)
        clustered = {"cov_type": "cluster", "cov_kwds": {"groups": sets}}
        kinds = {
            "plain": ("y", {}, sm.Logit, {}),
            "robust": ("y", {"robust": "HC0"}, sm.Logit, {"cov_type": "HC0"}),
            "cluster": ("y", {"cluster": sets}, sm.Logit, clustered),
            "multinomial": ("grade", {}, sm.MNLogit, {}),
            "ordinal": ("grade", {"order": [0, 1, 2]}, OrderedModel, {"method": "bfgs"}),
            "conditional": ("y", {"strata": sets}, ConditionalLogit, {}),
        }
        for kind, (outcome, options, model, fitting) in kinds.items():
            y, formula = data[outcome].to_numpy(), f"{outcome} ~ {terms}"
            given = {"ordinal": {"distr": "logit"}, "conditional": {"groups": sets}}.get(kind, {})
            # Without an intercept, statsmodels' conditional model would give every level of g a column.
            formula = formula.removesuffix(" + g") if kind == "conditional" else formula
            from_arrays = partial(model, y, X if given else ones, **given)
            from_formula = partial(
                model.from_formula, formula + " - 1" * (kind == "conditional"), data, **given
            )
            for form, inputs, peer in (
                ("arrays", (X, y), from_arrays),
                ("formula", (formula, data), from_formula),
            ):
                race(
                    f"{kind}, {form}, {rows:,} rows",
                    partial(ours, *inputs, **options),
                    partial(theirs, peer, **fitting),
                )


def questions() -> None:
    for rows in (1000, 300_000):
        _questions(*sample(rows, 10))


def _questions(data: pd.DataFrame, X: np.ndarray, _: str) -> None:
    import statsmodels.api as sm
    from sklearn import linear_model, metrics
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    y, ones, width = data["y"].to_numpy(), sm.add_constant(X), X.shape[1]
    fit, logit, glm = (
        lk.fit(X, y),
        sm.Logit(y, ones).fit(disp=0),
        sm.GLM(y, ones, sm.families.Binomial()).fit(),
    )
    estimator, new = (
        linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky").fit(X, y),
        slice(1, None),
    )

    def evaluate() -> float:
        e = fit.evaluate(X[new], y[new])
        return (e.log_loss, e.brier, e.confusion, e.auc)[-1]

    def with_metrics() -> float:
        p = estimator.predict_proba(X[new])[:, 1]
        (
            metrics.log_loss(y[new], p),
            metrics.brier_score_loss(y[new], p),
            metrics.confusion_matrix(y[new], p >= 0.5),
        )
        return metrics.roc_auc_score(y[new], p)

    def influence() -> float:
        found = glm.get_influence()
        return (found.hat_matrix_diag, found.cooks_distance[0])[-1].max()

    def refits() -> float:
        losses = [sm.Logit(y, np.delete(ones, j + 1, 1)).fit(disp=0).llf for j in range(width)]
        return 2 * (logit.llf - losses[0])

    jobs = {
        "evaluate": (evaluate, with_metrics),
        # The peer's factors are those of a linear model, so they differ a little.
        "vif": (
            lambda: fit.vif()["gvif"].max(),
            lambda: max(variance_inflation_factor(ones, j + 1) for j in range(width)),
        ),
        "diagnostics": (lambda: fit.diagnostics()["cooks_distance"].max(), influence),
        "effects": (lambda: fit.effects()["std_error"].iloc[0], lambda: logit.get_margeff().margeff_se[0]),
        "anova": (lambda: fit.anova()["statistic"].iloc[0], refits),
    }
    for job, (ours, peer) in jobs.items():
        race(f"{job}, {len(y):,} rows", ours, peer)


def wide() -> None:
    rng = np.random.default_rng(0)
    inputs = {}
    for levels in (10_000, 100_000):
        names = np.array([f"id{k}" for k in range(levels)], object)
        inputs[f"{levels:,} levels"] = pd.DataFrame({"g": rng.permutation(names.repeat(3))})
    for width in (500, 5000):
        inputs[f"{width:,} columns"] = pd.DataFrame(rng.normal(size=(500, width))).add_prefix("x")
    for name, data in inputs.items():
        data["y"], formula = rng.integers(2, size=len(data)), "y ~ g" if "g" in data else "y ~ ."
        seconds, fit = timed(partial(lk.fit, formula, data, penalty=10.0), 3)
        calls = {
            "table": fit.table,
            "print": fit.summary,
            "odds_ratios": fit.odds_ratios,
            "to_dict": fit.to_dict,
        }
        calls |= {} if "g" in data else {"effects": fit.effects}
        others = ", ".join(f"{call} {1e3 * timed(job, 3)[0]:.1f}" for call, job in calls.items())
        print(f"{name}: fit {1e3 * seconds:.1f}, {others} ms", flush=True)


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
    warnings.showwarning = lambda *_: None  # importing statsmodels would undo a filter
    parts = {part.__name__: part for part in (small, questions, wide, flights, intervals)}
    for name in sys.argv[1:] or ["small", "questions", "wide"]:
        parts[name]()

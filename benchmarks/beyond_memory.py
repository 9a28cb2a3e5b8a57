"""Streamed and distributed fits of 20 numeric columns of Parquet.

    python benchmarks/beyond_memory.py write FOLDER    # 50 files of 1M rows: 8 GB
    python benchmarks/beyond_memory.py stream FOLDER   # 5M and 50M rows: time, passes and peak memory
    python benchmarks/beyond_memory.py dask FOLDER     # 10M rows on two cores, beside dask-ml and Spark

Every contender runs in a process of its own, and times its second fit. In the race the data is already in the
workers' memory. Set DASKML_PYTHON to an environment that holds dask-ml and pyspark.
"""

import glob
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

COLUMNS = [f"x{j}" for j in range(20)]
TEN_MILLION = "0?.parquet"


def write(folder: str) -> None:
    import polars as pl

    os.makedirs(folder, exist_ok=True)
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.3, len(COLUMNS))
    for k in range(50):
        X = rng.standard_normal((len(COLUMNS), 1_000_000))
        X[1:] += 0.5 * X[0]
        y = (truth @ X - 1 + rng.logistic(size=X.shape[1]) > 0).astype(np.int8)
        frame = pl.DataFrame(dict(zip(COLUMNS, X, strict=True)) | {"y": y})
        frame.write_parquet(f"{folder}/{k:02}.parquet", compression="snappy")


def streamed(files: str) -> dict[str, Any]:
    import logitkit as lk

    lk.fit("y ~ .", sorted(glob.glob(files))[0], memory_limit="100MB")
    start = time.perf_counter()
    fit = lk.fit("y ~ .", files, memory_limit="1GB")
    return {
        "rows": fit.stats.n,
        "seconds": round(time.perf_counter() - start, 1),
        "passes": len(fit._solution.peak.data.source.passes),
        "peak MiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def second_fit(fit: Callable[[], Any]) -> dict[str, Any]:
    fit()
    start = time.perf_counter()
    coef = fit()
    return {"seconds": round(time.perf_counter() - start, 2), "coef": np.ravel(coef).tolist()}


def on_dask(files: str, contender: str) -> dict[str, Any]:
    import dask.dataframe as dd
    from distributed import Client, wait

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        wait(frame := dd.read_parquet(sorted(glob.glob(files))).persist())
        if contender == "logitkit, frame":
            import logitkit as lk

            return second_fit(lambda: lk.fit("y ~ .", frame).model.coef)
        X, y = client.persist([frame[COLUMNS].to_dask_array(True), frame["y"].to_dask_array(True)])
        wait([X, y])
        if contender == "logitkit, arrays":
            from logitkit import LogisticRegression

            model = LogisticRegression(C=np.inf)
        else:
            from dask_ml.linear_model import LogisticRegression

            model = LogisticRegression(C=1e12, solver=contender.split()[-1], tol=1e-3)
        return second_fit(lambda: np.append(model.fit(X, y).intercept_, model.coef_))


def on_spark(files: str) -> dict[str, Any]:
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {"spark.driver.memory": "12g", "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    frame = VectorAssembler(inputCols=COLUMNS, outputCol="X").transform(spark.read.parquet(*glob.glob(files)))
    frame = frame.select("X", "y").cache()

    def fit() -> np.ndarray:
        model = LogisticRegression(featuresCol="X", labelCol="y", tol=1e-6).fit(frame)
        return np.append(model.intercept, model.coefficients.toArray())

    return second_fit(fit)


def apart(job: str, files: str) -> dict[str, Any]:
    python = (
        sys.executable
        if job.startswith(("logitkit", "stream"))
        else os.environ.get("DASKML_PYTHON", sys.executable)
    )
    done = subprocess.run([python, __file__, "run", files, job], capture_output=True, text=True, check=False)
    return {"failed": done.stderr[-300:]} if done.returncode else json.loads(done.stdout.splitlines()[-1])


def race(files: str, peers: list[str]) -> None:
    best = None
    for job in ["logitkit, frame", "logitkit, arrays", *peers]:
        result = apart(job, files)
        coef = np.array(result.pop("coef", np.nan))
        best = coef if best is None else best
        print(job, result, f"largest difference in a coefficient {np.abs(coef - best).max():.0e}", flush=True)


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    if action == "write":
        write(folder)
    elif action == "stream":
        for pattern in ("0[0-4].parquet", "*.parquet"):
            print(apart("stream", f"{folder}/{pattern}"), flush=True)
    elif action == "dask":
        race(f"{folder}/{TEN_MILLION}", rest or ["dask-ml lbfgs", "dask-ml newton", "Spark"])
    else:
        job = rest[0]
        print(
            json.dumps(
                streamed(folder)
                if job == "stream"
                else on_spark(folder)
                if job == "Spark"
                else on_dask(folder, job)
            )
        )

"""Time whole processes on a small CSV file: logitkit's commands, and scripts that do the same with peers.

    python benchmarks/startup.py

Each line gives the best of five runs with bytecode compiled, but the first fit runs once, on an empty cache.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STATSMODELS = """
import pandas as pd, statsmodels.formula.api as smf
frame = pd.read_csv("loans.csv")
frame["y"] = (frame["default"] == "yes").astype(int)
print(smf.logit("y ~ income + debt_ratio + home", frame).fit(disp=0).summary())
"""
SAVE_PIPELINE = """
import joblib, pandas as pd
from sklearn import compose, linear_model, pipeline, preprocessing
frame = pd.read_csv("loans.csv")
columns = compose.make_column_transformer(
    ("passthrough", ["income", "debt_ratio"]), (preprocessing.OneHotEncoder(drop="first"), ["home"])
)
model = pipeline.make_pipeline(columns, linear_model.LogisticRegression(solver="newton-cholesky"))
joblib.dump(model.fit(frame, frame["default"]), "model.joblib")
"""
SCORE = """
import joblib, pandas as pd
frame = pd.read_csv("loans.csv")
p = joblib.load("model.joblib").predict_proba(frame)[:, 1]
"""
PREDICT = SCORE + 'pd.DataFrame({"probability": p}).to_csv("scored.csv", index=False)'
EVALUATE = f"""{SCORE}
from sklearn import calibration, metrics
y = frame["default"] == "yes"
print(metrics.log_loss(y, p), metrics.brier_score_loss(y, p), metrics.roc_auc_score(y, p))
print(metrics.confusion_matrix(y, p >= 0.5), calibration.calibration_curve(y, p, n_bins=10))
"""
EXPORT = """
import joblib
(_, columns), (_, model) = joblib.load("model.joblib").steps
homes = [f"(home = '{level}')::int" for level in columns["onehotencoder"].categories_[0][1:]]
terms = [f"{b} * {x}" for b, x in zip(model.coef_[0], ["income", "debt_ratio", *homes])]
print(f"1 / (1 + exp(-({model.intercept_[0]} + {' + '.join(terms)})))")
"""
FIT = "fit loans.csv 'default ~ income + debt_ratio + home'"
JOBS = {  # logitkit's arguments, and the peer's script
    "fit": (FIT, STATSMODELS),
    "predict": ("predict model.json loans.csv -o scored.csv", PREDICT),
    "evaluate": ("evaluate model.json loans.csv", EVALUATE),
    "export": ("export model.json --sql postgres", EXPORT),
}


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def command(line: str) -> float:
    return seconds("-m", "logitkit", *shlex.split(line))


def main(folder: str) -> None:
    shutil.copy(Path(__file__).resolve().parents[1] / "examples" / "loans.csv", folder)
    os.chdir(folder)
    os.environ |= {"PYTHONPYCACHEPREFIX": f"{folder}/bytecode", "PYTHONDONTWRITEBYTECODE": ""}
    command(f"{FIT} -o model.json")  # also writes the bytecode, as an installer would
    seconds("-c", SAVE_PIPELINE)
    os.environ["NUMBA_CACHE_DIR"] = f"{folder}/kernels"
    print(f"{'':10}logitkit    peer   lead")
    print(f"{'first fit':10}{command(FIT):6.2f} s", flush=True)
    print(f"{'--help':10}{min(command('--help') for _ in range(5)):6.2f} s", flush=True)
    for name, (line, script) in JOBS.items():
        rounds = [(command(line), seconds("-c", script)) for _ in range(5)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(f"{name:10}{ours:6.2f} s{theirs:6.2f} s{theirs / ours:6.1f}x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)

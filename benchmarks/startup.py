"""Time whole processes on a small CSV file: logitkit's command, and a pandas and statsmodels script.

    python benchmarks/startup.py

Each line gives the best of five runs with bytecode compiled, but the first fit runs once, on an empty cache.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = str(Path(__file__).parents[1] / "examples" / "loans.csv")
TERMS = "income + debt_ratio + home"
PEER = f"""
import pandas as pd
import statsmodels.formula.api as smf
frame = pd.read_csv({DATA!r})
frame["y"] = (frame["default"] == "yes").astype(int)
print(smf.logit("y ~ {TERMS}", frame).fit(disp=0).summary())
"""
FIT = ["-m", "logitkit", "fit", DATA, f"default ~ {TERMS}"]
RUNS = {"logitkit --help": ["-m", "logitkit", "--help"], "logitkit fit": FIT, "statsmodels": ["-c", PEER]}


def seconds(arguments: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        usual = os.environ | {"PYTHONPYCACHEPREFIX": f"{folder}/bytecode", "PYTHONDONTWRITEBYTECODE": ""}
        for arguments in RUNS.values():
            seconds(arguments, usual)  # writes the bytecode, as an installer would
        usual["NUMBA_CACHE_DIR"] = f"{folder}/kernels"
        print(f"{'first fit':16}{seconds(FIT, usual):6.2f} s", flush=True)
        rounds = [{name: seconds(arguments, usual) for name, arguments in RUNS.items()} for _ in range(5)]
        for name in RUNS:
            print(f"{name:16}{min(times[name] for times in rounds):6.2f} s")


if __name__ == "__main__":
    main()

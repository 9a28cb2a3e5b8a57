import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import log_loss, roc_auc_score

import logitkit as lk

rng = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "x": rng.normal(size=300).round(2),
        "zip": rng.choice(["007", "010", "north"], 300),
        "k": rng.choice([1, 2, 3], 300),
        "y": rng.choice(["no", "yes"], 300),
    }
)
FIT = lk.fit("y ~ x + zip + C(k)", DATA)


@pytest.fixture(autouse=True)
def files(run, monkeypatch):
    monkeypatch.setattr("logitkit.cli.predict.BLOCK_ROWS", 64)
    FIT.save("model.json")
    DATA.to_csv("data.csv", index=False)


def rows(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
def test_every_row_in_order_with_one_warning(run, name):
    DATA.assign(x=DATA.x.mask(DATA.index % 100 == 5)).to_csv("new.csv", index=False)
    status, _, err = run(f"predict model.json new.csv -o {name}")
    out = pd.read_parquet(name) if "parquet" in name else pd.read_csv(name)
    assert_allclose(out.probability, np.where(DATA.index % 100 == 5, np.nan, FIT.predict(DATA)), atol=1e-14)
    assert (status, err.count("Warning")) == (0, 1)
    assert "3 of 300 rows" in err
    assert "line 7" in err


def test_kept_columns_are_unchanged_but_never_formulas(run):
    Path("new.csv").write_text("=id;k;zip;x\n001;1;007;-1,50\nNA;2;010;2,0\n=1+1;3;007;0,5\n-2+3;3;007;0,5\n")
    head, *body = rows(run("predict model.json new.csv --keep =id --keep x --threshold 0")[1])
    assert head == ["'=id", "x", "probability", "class"]
    assert [row[:2] for row in body] == [["001", "-1,50"], ["NA", "2,0"], ["'=1+1", "0,5"], ["'-2+3", "0,5"]]
    assert float(body[0][2]) == pytest.approx(FIT.predict_one({"x": -1.5, "zip": "007", "k": 1}))
    assert body[0][3] == "yes"


def test_levels_match_however_the_file_reads(run):
    Path("new.csv").write_text("x,zip,k,note\n1,007,1,a\n1,NORTH,02,NA\n1,010,other,b\nNA,010,3,c\n")
    out = rows(run("predict model.json new.csv --unseen average --keep note --classify")[1])[1:]
    clean = {"x": [1, 1, 1], "zip": ["007", "north", "010"], "k": [1, 2, 99]}
    assert_allclose([float(row[1]) for row in out[:3]], FIT.predict(clean, unseen="average"))
    assert (out[1][0], out[3]) == ("NA", ["c", "", ""])


def test_parquet_keeps_its_types_and_classes_get_a_column_each(run):
    fit = lk.fit("k ~ x + zip", DATA)
    fit.save("three.json")
    frame = pl.from_pandas(DATA).with_columns(day=pl.date(2020, 1, 2))
    frame.write_parquet("in.parquet")
    assert run("predict three.json in.parquet --keep day --classify -o out.parquet")[0] == 0
    out = pl.read_parquet("out.parquet")
    assert out["day"].equals(frame["day"])
    assert_allclose(out["probability_1", "probability_2", "probability_3"], fit.predict(DATA))
    assert out["class"].to_list() == fit.classify(DATA).tolist()


def test_a_sparse_file_may_lack_the_last_feature(run):
    X = rng.normal(size=(300, 3))
    fit = lk.fit(X, DATA.y == "yes")
    fit.save("array.json")
    X[:, 2] = 0
    dump_svmlight_file(X, DATA.y == "yes", "new.svm", zero_based=False)
    assert_allclose(
        pd.read_csv(io.StringIO(run("predict array.json new.svm")[1])).probability, fit.predict(X)
    )


@pytest.mark.parametrize("target", ["data.csv", "link.csv", "hard.csv", "model.csv"])
def test_inputs_are_never_overwritten(run, target):
    Path("link.csv").symlink_to("data.csv")
    Path("model.csv").symlink_to("model.json")
    os.link("data.csv", "hard.csv")
    before = Path(target).read_bytes()
    status, _, err = run(f"predict model.json dat*.csv -o {target}")
    assert (status, Path(target).read_bytes()) == (1, before)
    assert "holds the input" in err


def test_an_error_leaves_the_earlier_file(run):
    Path("out.csv").write_text("earlier")
    Path("new.csv").write_text(DATA.to_csv(index=False) + "oops,007,1,no\n")
    status, _, err = run("predict model.json new.csv -o out.csv")
    assert (status, Path("out.csv").read_text()) == (1, "earlier")
    assert "line 302" in err
    assert not list(Path().glob(".logitkit*"))


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_leaves_the_earlier_file():
    Path("out.csv").write_text("earlier")
    command = [sys.executable, "-m", "logitkit", "predict", "model.json", "-", "-o", "out.csv"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background jobs inherit a deaf ear to the signal.
    with subprocess.Popen(command, **pipes, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as process:
        process.stdin.write(b"x,zip,k\n" + b"0.5,007,1\n" * 2_000_000)  # returns once most has been read
        process.send_signal(signal.SIGINT)
        err = process.communicate(timeout=20)[1]
    assert (process.returncode, Path("out.csv").read_text()) == (130, "earlier"), err
    assert b"Traceback" not in err
    assert not list(Path().glob(".logitkit*"))


def test_a_closed_pipe_is_no_cause_for_a_message():
    command = [sys.executable, "-m", "logitkit", "predict", "model.json", "data.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"pipe" not in process.stderr.read()


def test_evaluate_agrees_with_scikit_learn(run):
    DATA.drop(columns="y").to_csv("x.csv", index=False)
    DATA.y.to_csv("y.csv", index=False)
    for files in ("data.csv", "x.csv --labels y.csv"):
        body = json.loads(run(f"evaluate model.json {files} --costs 1,3 --json")[1])
        assert body["auc"] == pytest.approx(roc_auc_score(DATA.y, FIT.predict(DATA)))
        assert body["log_loss"] == pytest.approx(log_loss(DATA.y, FIT.predict(DATA)))
        assert body["threshold"] == 0.25
    assert "AUC" in run("evaluate model.json data.csv")[1]
    assert "--labels" in run("evaluate model.json x.csv")[2]
    assert "such as 1,5" in run("evaluate model.json data.csv --costs 5")[2]

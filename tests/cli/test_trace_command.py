import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitkit as lk

FORMULA = "default ~ income + home"
TRACE = f"trace loans.csv '{FORMULA}'"


def test_a_sweep_with_a_picture(run, shared):
    files = (shared / "data/ex4x.dat", "--labels", shared / "data/ex4y.dat")
    code, out, err = run("trace --method gd --rate 0.0013 --rate 0.0014 --plot costs.png", *files)
    assert (code, err) == (0, "")
    assert "0.0013: far from the optimum" in out and "0.663913524" in out and "0.0014: oscillating" in out
    assert Path("costs.png").read_bytes().startswith(b"\x89PNG")


def test_json(run):
    (trace,) = json.loads(run(f"{TRACE} --method newton --event no --json")[1])["traces"]
    assert_allclose(trace["thetas"][-1], lk.fit(FORMULA, "loans.csv", event="no").table().estimate)
    assert trace["verdict"] == "converged"


def test_a_sheet_of_a_workbook(run):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="notes", index=False)
        pd.read_csv("loans.csv").to_excel(book, sheet_name="loans", index=False)
    found = run(f"trace book.xlsx '{FORMULA}' --sheet loans --method newton")
    assert found == run(f"{TRACE} --method newton")


def test_sgd_gets_its_options(run):
    flags = "--method sgd --steps 3 --seed 4 --batch-size 5 --decay 1 --penalty 2 --standardize --json"
    (trace,) = json.loads(run(f"{TRACE} {flags}")[1])["traces"]
    same = lk.textbook.sgd(
        FORMULA, "loans.csv", steps=3, seed=4, batch_size=5, decay=1, penalty=2, standardize=True
    )
    assert trace["costs"] == same.costs.tolist()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--method newton --rate 1", "no rate"), ("--seed 1", "--method sgd"), ("--plot a.csv", ".png")],
)
def test_options_that_do_not_fit(run, flags, cause):
    code, out, err = run(f"{TRACE} {flags}")
    assert (code, out) == (1, "") and cause in err

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import logitkit as lk
from logitkit.cli import main

LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"
FORMULA = "default ~ income + home"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["trace", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_sweep_with_a_picture(run, shared, tmp_path):
    files = (shared / "data/ex4x.dat", "--labels", shared / "data/ex4y.dat")
    picture = tmp_path / "costs.png"
    code, out, err = run(*files, "--method", "gd", "--rate", 0.0013, "--rate", 0.0014, "--plot", picture)
    assert (code, err) == (0, "")
    assert "0.0013: far from the optimum" in out and "0.663913524" in out and "0.0014: oscillating" in out
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_json(run):
    (trace,) = json.loads(run(LOANS, FORMULA, "--method", "newton", "--event", "no", "--json")[1])["traces"]
    assert_allclose(trace["thetas"][-1], lk.fit(FORMULA, LOANS, event="no").table().estimate)
    assert trace["verdict"] == "converged"


def test_sgd_gets_its_options(run):
    flags = "--method sgd --steps 3 --seed 4 --batch-size 5 --decay 1 --penalty 2 --standardize --json"
    (trace,) = json.loads(run(LOANS, FORMULA, *flags.split())[1])["traces"]
    same = lk.textbook.sgd(
        FORMULA, LOANS, steps=3, seed=4, batch_size=5, decay=1, penalty=2, standardize=True
    )
    assert trace["costs"] == same.costs.tolist()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--method newton --rate 1", "no rate"), ("--seed 1", "--method sgd"), ("--plot a.csv", ".png")],
)
def test_options_that_do_not_fit(run, flags, cause):
    code, out, err = run(LOANS, FORMULA, *flags.split())
    assert (code, out) == (1, "") and cause in err

import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import logitkit as lk

# In group 1 the odds are 1 to 2, and in group 2 they are 3 to 1.
GROUPS = "y,g,w\n0,1,2\n1,1,1\n0,2,1\n1,2,3\n"


@pytest.fixture
def estimates(run):
    def estimates(line, *paths):
        status, out, err = run(f"fit --json {line}", *paths)
        assert status == 0, err
        return [row["estimate"] for row in json.loads(out, parse_constant=pytest.fail)["table"]]

    return estimates


def test_the_example_agrees_with_statsmodels(estimates):
    frame = pd.read_csv("loans.csv").assign(y=lambda frame: (frame.default == "yes") * 1)
    expected = smf.logit("y ~ C(home, Treatment('own')) + income", frame).fit(disp=0).params
    found = estimates("loans.csv 'default ~ home + income' --reference home=own")
    assert_allclose(found, expected, rtol=1e-6)


def test_levels_typed_as_numbers_weights_and_standard_input(estimates, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GROUPS.encode())))
    found = estimates("- 'y ~ C(g)' --weights w --event 0 --reference g=2")
    assert_allclose(found, [-1.0986123, 1.7917595], rtol=1e-6)


def test_a_penalty_is_passed_on(estimates):
    expected = lk.fit("default ~ debt_ratio", "loans.csv", penalty=5).table().estimate
    assert_allclose(estimates("loans.csv default~debt_ratio --penalty 5"), expected)


def test_an_order_may_be_typed_as_numbers(estimates):
    frame = pd.read_csv("loans.csv").assign(grade=lambda frame: frame.age % 3 - 1)
    frame.to_csv("grades.csv", index=False)
    expected = lk.fit("grade ~ debt_ratio", frame, order=[1, -1, 0]).table().estimate
    assert_allclose(estimates("grades.csv grade~debt_ratio --order 1,-1,0"), expected)


def test_each_option_of_the_library_is_a_flag(run):
    flags = {f"--{name.replace('_', '-')}" for name in lk.fit.__kwdefaults__.keys() - {"X", "y"}}
    assert flags <= set(run("fit --help")[1].split())


def test_labels_in_their_own_file(run, shared):
    status, out, err = run("fit", shared / "data/ex4x.dat", "--labels", shared / "data/ex4y.dat")
    assert (status, err) == (0, "")
    assert all(number in out for number in ("-16.3787", "0.1483", "0.1589"))


def test_the_last_column_of_a_headerless_file_is_the_outcome(estimates, shared):
    assert_allclose(estimates("", shared / "data/ex2data1.txt"), [-25.161334, 0.206232, 0.201472], rtol=1e-5)


def test_separation_is_a_warning_and_stays_strict_json(run):
    Path("a.csv").write_text("y,flag\n0,0\n1,0\n0,0\n1,1\n1,1\n")
    status, out, err = run("fit a.csv y~flag --json")
    body = json.loads(out, parse_constant=pytest.fail)
    assert status == 0
    assert (body["table"][1]["estimate"], body["table"][1]["p_value"]) == ("Infinity", None)
    assert [f"Warning: {warning}\n" for warning in body["warnings"]] == [err]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("loans.csv", '"default ~ ."'),
        ("loans.csv default~incme", "Did you mean 'income'"),
        ("loans.csv default~home --reference own", "NAME=LEVEL"),
        ("loans.csv default~age --penalty -1", "penalty"),
        ("loans.csv --labels loans.csv", "one column"),
        ("loan.csv y~.", "loans.csv"),
        (". y~.", "is a folder"),
    ],
)
def test_bad_input_gives_one_message(run, arguments, message):
    status, out, err = run(f"fit {arguments}")
    assert (status, out, err.count("Error: ")) == (1, "", 1)
    assert message in err


def test_labels_must_match_the_rows(run):
    Path("y.txt").write_text("1\n0\n")
    assert "300 rows but there are 2 labels" in run("fit loans.csv --labels y.txt")[2]


def test_ctrl_c_stops_cleanly(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("logitkit.read_table", interrupt)
    status, out, err = run("fit loans.csv default~.")
    assert (status, out, err.strip()) == (130, "", "")


@pytest.mark.parametrize(("flag", "text"), [("--help", "Examples:"), ("--version", "logitkit 0.")])
def test_help_and_version_load_nothing_heavy(flag, text):
    command = [sys.executable, "-X", "importtime", "-m", "logitkit", flag]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert text in done.stdout
    assert "numpy" not in done.stderr


def test_penalty_options_are_passed_on(estimates):
    flags = "--penalty cv --l1-ratio 1 --standardize --cv 3 --seed 2 --rule 1se --groups age"
    named = "--bounds income=0: --bounds debt_ratio=-1:0.5 --penalty-factors home=0"
    options = {"l1_ratio": 1, "standardize": True, "cv": 3, "seed": 2, "rule": "1se", "groups": "age"}
    bounds = {"income": (0, None), "debt_ratio": (-1, 0.5)}
    fit = lk.fit(
        "default ~ .", "loans.csv", penalty="cv", bounds=bounds, penalty_factors={"home": 0}, **options
    )
    assert_allclose(estimates(f"loans.csv default~. {flags} {named}"), fit.table().estimate)


@pytest.mark.parametrize("pair", ["age", "age=0", "age=a:b", "=0:1", "age=0:1:2"])
def test_malformed_bounds_are_explained(run, pair):
    status, _, err = run(f"fit loans.csv default~age --bounds {pair}")
    assert status == 1
    assert "NAME=LOW:HIGH" in err


def test_tables_in_json_and_for_pasting(run):
    formula, flags = "default ~ income + home", "--odds-ratios --anova --effects --importance --vif"
    command = f"fit loans.csv '{formula}'"
    fit = lk.fit(formula, "loans.csv", robust="HC3")
    body = json.loads(run(f"{command} --robust HC3 --json {flags}")[1])
    for name in ("table", "odds_ratios", "anova", "effects", "importance", "vif"):
        expected = getattr(fit, name)()
        assert_allclose(pd.DataFrame(body[name])[expected.columns].astype(float), expected.astype(float))
    printed = run(f"{command} --firth --interval profile --format csv")[1]
    expected = lk.fit(formula, "loans.csv", firth=True).table("profile")
    assert_allclose(pd.read_csv(io.StringIO(printed), index_col=0), expected)
    assert "Variance inflation" in run(f"{command} {flags}")[1]
    assert "one table" in run(f"{command} {flags} --format csv")[2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('fit "default ~ age" loans.csv', 'before the formula: logitkit fit loans.csv "default ~ age"'),
        ('trace "default ~ age" loans.csv', "The file comes before the formula"),
        ("fit loans.csv default ~ age + income", "Put the formula, and any glob, in quotes"),
        ("fit loans.csv default~age --format csv -o table.csv", "use > in place of -o"),
        ("fit loans.csv default~. --bounds age=0:,income=:0", "Repeat the option"),
        ("fit loans.csv default~age --cv 5", "--cv helps to choose a penalty, so it needs --penalty cv"),
        ("fit loans.csv default~age --costs 1,5", "are for --report"),
        ("fit loans.csv default~age --report r.html --test absent.csv", "no file 'absent.csv'"),
    ],
)
def test_slips_in_typing_are_explained(run, line, words):
    status, out, err = run(line)
    assert status and not out and words in err
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_a_report_on_held_out_rows_with_costs(run):
    pd.read_csv("loans.csv")[:300].to_csv("test.csv", index=False)
    assert run("fit loans.csv default~age+home --report r.html --test test.csv --costs 1,5")[0] == 0
    expected = lk.fit("default~age+home", "loans.csv").report("expected.html", "test.csv", (1, 5))
    assert Path("r.html").read_bytes() == expected.read_bytes()
    assert "holds the input" in run("fit loans.csv default~age --report test.csv --test test.csv")[2]


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        ("export m.json --sql duckdb", "numba"),
        ("evaluate m.json loans.csv", "scipy.optimize"),
        ("predict m.json loans.csv", "logitkit.fitting"),
    ],
)
def test_a_command_imports_only_what_it_uses(run, line, unused):
    run("fit loans.csv default~age+home -o m.json")
    code = f"import sys, logitkit.cli as c\ntry: c.main()\nfinally: assert {unused!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", code, *line.split()], check=True, capture_output=True)

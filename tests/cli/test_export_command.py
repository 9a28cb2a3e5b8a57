import duckdb
import pytest
from numpy.testing import assert_allclose

import logitkit as lk

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")


@pytest.mark.parametrize("outcome", ["default", "home"])
def test_a_saved_model_scores_in_a_database(run, outcome):
    assert run(f"fit loans.csv '{outcome} ~ log(income) + region' -o model.json")[0] == 0
    status, sql, _ = run("export model.json --sql duckdb")
    assert status == 0
    found = duckdb.sql(f"SELECT {sql} FROM 'loans.csv'").df()
    assert_allclose(found.to_numpy().squeeze(), lk.load("model.json").predict("loans.csv"), atol=1e-12)


def test_no_file_is_lost(run):
    run("fit loans.csv default~age -o model.json")
    for line, message in [
        ("fit loans.csv default~age -o loans.csv", "holds the input"),
        ("fit loans.csv default~age -o out --report ./out", "two files"),
        ("export model.json --sql sqlite -o model.json", "holds the input"),
        ("export loans.csv --sql sqlite", "not a model file"),
    ]:
        status, _, error = run(line)
        assert status == 1
        assert message in error

import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from numpy.testing import assert_allclose

import logitkit as lk

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")

ODD = "o\"d'd; -- 雪?"
LEVELS = ["it's", 'a "b"', "back\\", "'); DROP TABLE t; --", "${x}", "雪\n%s"]


def table(rows, seed):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.uniform(0.1, 3, rows), "z": rng.normal(size=rows), ODD: rng.choice(LEVELS, rows)}
    columns |= {name: rng.integers(1, top, rows) for name, top in {"i": 12, "j": 4, "y": 3, "k": 5}.items()}
    columns |= {"g": rng.choice(list("abc"), rows), "h": rng.choice(list("ab"), rows)}
    return pd.DataFrame(columns | {"flag": rng.random(rows) < 0.5})


TRAIN, NEW = table(500, 0), table(40, 1)
NEW.loc[:7, "x"] = [np.nan, 0, -1, -2, 1, 4, 1e-20, np.inf]
NEW.loc[8:12, "z"] = [np.nan, 0, 1e6, -1e6, 1e100]
NEW.loc[13:14, "g"] = [None, "new"]
NEW.loc[15:18, "j"] = [0, 9, -2, 1000]
CASES = [
    ("y ~ 1", {}),
    (f"y ~ x * z + g * h * x + `{ODD}` + C(j) + flag", {}),
    ("y ~ 0 + g:h + C(flag) + C(i > 5):z", {"offset": "z"}),
    ("k ~ x + z * g", {}),
    ("k ~ x + z * g", {"order": [1, 2, 3, 4]}),
    ("y ~ x + z", {"order": [1, 2]}),
    ("y ~ ns(x, 3) * g + bs(i, 5) + cr(i * x, 3):ns(x, 2)", {}),
    ("y ~ poly(x, 6) + poly(i, x, degree=2):h + poly(i + 1, 2, raw=True)", {}),
    *[
        (f"y ~ I({expression})", {})
        for expression in (
            *[f"{name}(x)" for name in ("log", "log2", "log10", "log1p", "sqrt", "sin", "cos", "scale")],
            *["exp(z)", "expm1(z)", "ceil(z) - floor(-x) * abs(z)", "floor(log10(j * 5))", "center(i) / 2"],
            *["i / j", "i // j", "i % j", "x // 0.1", "x % -0.7", "x ** 0.5", "x ** -1", "x ** j % 2 > 3"],
            *["z ** 2", "maximum(log(x), -1)", "minimum(x, z)", "i - (j - x)", "x > 1 & !(z > 0) | i == 2"],
            *["g == 'a'", "g != h", "g not in ['a', 'b']", "j in [1, 3]", "i == j", "sqrt(x) > 1"],
        )
    ],
]


def in_duckdb(query, rows):
    with duckdb.connect(config={"threads": 1}) as db:
        db.register("t", rows)
        return db.execute(query).fetchall()


def in_sqlite(query, rows):
    with closing(sqlite3.connect(":memory:")) as db:
        rows.to_sql("t", db, index=False)
        return db.execute(query).fetchall()


DATABASES = {"duckdb": in_duckdb, "sqlite": in_sqlite}


def check(model, rows, dialects=DATABASES):
    expected = model.predict(rows).reshape(len(rows), -1)
    for dialect in dialects:
        sql = model.to_sql(dialect=dialect)
        listed = sql if isinstance(sql, str) else ", ".join(sql[label] for label in model.classes)
        found = np.array(DATABASES[dialect](f"SELECT {listed} FROM t", rows), object)
        assert (np.equal(found, None) == np.isnan(expected)).all(), dialect
        assert_allclose(found.astype(float), expected, rtol=0, atol=1e-12, err_msg=dialect)


@pytest.mark.parametrize(("formula", "options"), CASES)
def test_databases_agree_with_predict(formula, options):
    check(lk.fit(formula, TRAIN, penalty=0 if "order" in options else 0.1, **options), NEW)


def test_wide_models_stay_within_the_databases_limits():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(600, 1100))).add_prefix("x").assign(g=np.arange(600).astype(str))
    estimator = lk.LogisticRegression().fit(rows, rng.random(600) < 0.5)
    assert len(estimator.to_sql()) < 2 * 50 * estimator.coef_.size  # the score stands twice
    check(estimator._model(), rows[:3])


def test_an_array_has_columns_named_by_position():
    check(lk.fit(TRAIN[["x", "z"]].to_numpy(), TRAIN.k), NEW[["x", "z"]].set_axis(["x0", "x1"], axis=1))


def test_sqlite_takes_an_empty_cell_as_missing():
    fit = lk.fit("y ~ x", TRAIN)
    found = in_sqlite(f"SELECT {fit.to_sql('sqlite')} FROM t", pd.DataFrame({"x": ["", "1.5"]}))
    assert found == [(None,), (pytest.approx(fit.predict_one({"x": 1.5}), abs=1e-12),)]


@pytest.mark.parametrize("dialect", ["postgres", "bigquery", "spark"])
def test_other_dialects_keep_names_and_levels_whole(dialect):
    sql = lk.fit(f"y ~ log(x) + `{ODD}`", TRAIN).to_sql(dialect)
    [tree] = sqlglot.parse(sql, dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {"x", ODD}
    texts = {literal.this for literal in tree.find_all(sqlglot.exp.Literal)}
    assert set(LEVELS) - texts == ({"${x}"} if dialect == "spark" else set())


def test_what_has_no_sql_is_refused():
    model = lk.fit("y ~ x", TRAIN).model
    deep = lk.fit(f"y ~ {'sqrt(' * 40}x{')' * 40}", TRAIN, penalty=1.0)
    twins = lk.fit("y ~ x + X", TRAIN.assign(X=TRAIN.z))
    for culprit, dialect, message in [
        (model, "oracle", "Choose from duckdb"),
        (replace(model, conditional=True), "duckdb", "no probabilities"),
        (deep, "duckdb", "over the limit"),
        (twins, "duckdb", "for one column"),
    ]:
        with pytest.raises(lk.OptionError, match=message):
            culprit.to_sql(dialect)

import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from logitkit.errors import DataError
from logitkit.tables import as_table, is_table

DATA = {
    "count": [3, 1, 2],
    "gappy": [1, None, 2],
    "flag": [True, None, False],
    "money": [Decimal("1.5"), None, Decimal("2.5")],
    "word": ["b", None, "a"],
    "day": [date(2020, 1, 1)] * 3,
}
MAKERS = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "arrow-backed": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_library_gives_the_same_columns(make):
    table = as_table(make(DATA))
    assert (table.names, table.rows) == (list(DATA), 3)
    count, gappy, flag, money, word = table.columns(table.names[:-1])
    assert_array_equal(count, np.array([3, 1, 2]), strict=True)
    assert_array_equal(gappy, np.array([1, np.nan, 2]), strict=True)
    assert_array_equal(flag, np.array([1, np.nan, 0]), strict=True)
    assert_array_equal(money, np.array([1.5, np.nan, 2.5]), strict=True)
    assert (word.levels, word.codes.tolist()) == (("a", "b"), [1, -1, 0])
    with pytest.raises(DataError, match=r"'day' holds .* days since"):
        table.column("day")
    with pytest.raises(DataError, match="Did you mean 'money'"):
        table.column("Mony")


@pytest.mark.parametrize("make", [lambda data: pd.DataFrame(data, copy=False), pl.DataFrame, pa.table, dict])
def test_numbers_are_not_copied(make):
    values = np.arange(5, dtype=np.float32)
    assert np.shares_memory(as_table(make({"x": values})).column("x"), values)


def test_row_order_does_not_order_an_arrow_dictionary():
    factor = as_table({"x": pa.array(["b", "a", None]).dictionary_encode()}).column("x")
    assert (factor.levels, factor.codes.tolist()) == (("a", "b"), [1, 0, -1])


def test_categorical_types_keep_their_order_and_unused_levels():
    values, order = ["low", None, "high"], ["low", "mid", "high"]
    frame = pd.DataFrame({"x": pd.Categorical(values, order, ordered=True)})
    chunked = pa.concat_tables([pa.table(frame[:1]), pa.table(frame[1:])])
    for data in (frame, chunked, pl.DataFrame({"x": values}, {"x": pl.Enum(order)})):
        factor = as_table(data).column("x")
        assert (factor.levels, factor.codes.tolist()) == (tuple(order), [0, -1, 2])
    assert as_table(pl.DataFrame({"x": values}, {"x": pl.Categorical})).column("x").levels == ("high", "low")
    assert as_table({"x": pd.cut([1, 5], [0, 2, 9])}).column("x").levels == ("(0, 2]", "(2, 9]")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "both named '1'"),
        ({"a": [1], "b": [1, 2]}, "'a' has 1 but 'b' has 2"),
        ({"a": "text"}, "single value"),
        (np.ones((2, 2)), "ndarray"),
    ],
)
def test_bad_tables_are_refused(data, message):
    with pytest.raises(DataError, match=message):
        as_table(data)


def test_arrays_are_not_tables():
    assert not any(map(is_table, [np.ones(2), [[1]], pd.Series([1]), sparse.dok_matrix((2, 2))]))


@pytest.mark.parametrize(
    ("data", "absent"),
    [
        ("__import__('pandas').DataFrame", ["polars"]),
        ("__import__('polars').DataFrame", ["pandas", "pyarrow"]),
        ("dict", ["pandas", "polars"]),
    ],
)
def test_one_library_does_not_load_another(data, absent):
    code = (
        f"import sys, logitkit.tables as t; table = t.as_table({data}(dict(a=['u', None], b=[True, None])));"
        f"print(table.columns('ab')[0].codes.tolist(), set({absent}) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[0, -1] set()"


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize(("rows", "levels"), [(300, 127), (900, 0), (900, 126), (900, 128), (21_000, 127)])
def test_text_is_coded_alike_at_every_size(make, rows, levels):
    texts = ["b", *np.random.default_rng(0).choice([None, *map(str, range(levels - 1))], rows)]
    factor, other = as_table(make({"g": texts, "h": ["a"] * len(texts)})).columns("gh")
    assert other.levels == ("a",) and not other.codes.any()
    assert list(factor.levels) == sorted(set(texts) - {None})
    assert [(*factor.levels, None)[code] for code in factor.codes] == texts


def test_a_shortened_list_of_columns_ends_in_three_dots():
    with pytest.raises(DataError, match=r"'x11', \.\.\.$"):
        as_table({f"x{j}": [0] for j in range(20)}).column("outcome")

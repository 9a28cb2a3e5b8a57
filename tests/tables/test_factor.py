from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from logitkit.errors import DataError
from logitkit.tables import Factor, as_factor


def check_against_unique(values):
    factor = as_factor(values)
    assert factor.levels == tuple(np.unique(values[values == values]).tolist())
    assert [factor.levels[c] if c >= 0 else None for c in factor.codes] == [
        v if v == v else None for v in values.tolist()
    ]


@given(
    arrays.arrays(
        st.sampled_from(["?", "i1", "u1", "i2", ">i4", "i8", "u8", "f2", "f4", "f8"]), st.integers(0, 30)
    )
)
def test_any_numbers_agree_with_unique(values):
    check_against_unique(values)


@pytest.mark.parametrize("dtype", ["i4", "f4", "f8"])
@pytest.mark.parametrize("low", [-40000, -128, -127, -1, 0, 100, 2**24 - 70000])
@pytest.mark.parametrize("span", [1, 2, 127, 128, 129, 256, 300])
def test_whole_numbers_at_the_edges_of_code_widths(dtype, low, span):
    values = np.random.default_rng(0).integers(low, low + span, 400)
    check_against_unique(np.r_[values, low, low + span - 1].astype(dtype)[::-1])


@pytest.mark.parametrize(
    "make",
    [list, tuple, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array, lambda v: np.array(v, object)],
)
def test_text_is_sorted_by_code_point(make):
    factor = as_factor(make(["b", None, "é", "B", "b"]))
    assert factor.levels == ("B", "b", "é")
    assert factor.codes.tolist() == [1, -1, 2, 0, 1]


def test_levels_are_plain_values():
    assert [type(as_factor(v).levels[0]) for v in ([True], [1], [1.0], np.array(["a"]), [Decimal(1)])] == [
        bool,
        int,
        float,
        str,
        float,
    ]
    assert as_factor(["a", float("nan")]).codes.tolist() == [0, -1]
    assert as_factor(np.ma.array([1, 2], mask=[0, 1])).codes.tolist() == [0, -1]


@pytest.mark.parametrize("count", [4, 300])
def test_used_keeps_order_and_missing_rows(count):
    factor = Factor(np.array([3, 9, -1, 9, 1, 9], np.int16)[::2], tuple(range(count, 0, -1))).used()
    assert factor.levels == (count - 1, count - 3)
    assert factor.codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("values", "message"), [([1, 2, "x"], "row 2 holds 'x'"), (np.ones((2, 2)), "shape"), ([1j], "complex")]
)
def test_unusable_values_are_refused(values, message):
    with pytest.raises(DataError, match=message):
        as_factor(values)


def test_bytes_that_are_not_utf8_stay_distinct_levels():
    assert as_factor(np.array([b"a", b"\xe9", b"\xe8"])).levels == ("\\xe8", "\\xe9", "a")

"""Large plain files take a shorter way, which must end where the usual one does."""

import numpy as np
import pytest

import logitkit as lk
from logitkit.tables import Factor
from logitkit.tables.files import cells, plain

ROWS = [f"{i % 2},{i / 8},{'abc'[i % 3]}" for i in range(600)]


def outcome(path):
    try:
        table = lk.read_table(path)
        columns = table.columns(table.names)
    except lk.DataError as error:
        return str(error)
    values = [(c.codes, c.levels) if isinstance(c, Factor) else c for c in columns]
    return table.names, table.place(table.rows - 1), values


@pytest.mark.parametrize("title", ["", "Loans\n\n"])
@pytest.mark.parametrize("end", ["", "\n", "\n\n", "\nTotal,3,\n"])
@pytest.mark.parametrize(
    "odd",
    ["1,2,a", "1,2,rare", "1,NA,", "1,2", "1,2,a,b", "", ",,", "1,2x,a", "0.5,2,a", '1,2,"a,b"', "1,2,é"],
)
def test_same_table_or_error(tmp_path, monkeypatch, title, odd, end):
    path = tmp_path / "data[1].csv"
    path.write_bytes((title + "\n".join(["y,x,g", *ROWS, odd, *ROWS[:5]]) + end).encode())
    expected = outcome(path)
    monkeypatch.setattr(plain, "_LARGE", 0)
    monkeypatch.setattr(plain, "_WINDOW", 3000)
    np.testing.assert_equal(outcome(path), expected)


@pytest.mark.parametrize("last", ["a", "rare", ""])
def test_a_level_that_the_sample_misses_is_kept(tmp_path, last):
    texts = ["a", "b", "c"] * 4 * cells._SAMPLED + ["a", "b", last]
    (path := tmp_path / "data.csv").write_text("x,g\n" + "".join(f"1,{text}\n" for text in texts))
    column = lk.read_table(path).column("g")
    assert [(*column.levels, "")[code] for code in column.codes] == texts

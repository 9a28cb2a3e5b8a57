"""Large files take a shorter way, which must end where the usual one does."""

import numpy as np
import pytest

import logitkit as lk
from logitkit.tables import Factor
from logitkit.tables.files import delimited

ROWS = [f"{i % 2},{i / 8},{'abc'[i % 3]}" for i in range(600)]


def outcome(path):
    try:
        table = lk.read_table(path)
        columns = table.columns(table.names)
    except lk.DataError as error:
        return str(error)
    values = [(c.codes, c.levels) if isinstance(c, Factor) else c for c in columns]
    return table.names, table.place(table.rows - 1), values


@pytest.mark.parametrize(("title", "newline"), [("", "\n"), ("\ufeffLoans\n\n", "\r\n")])
@pytest.mark.parametrize("end", ["", "\n", "\n\n", "\nTotal,3,\n"])
@pytest.mark.parametrize(
    "odd",
    [
        *(
            "1,2,a",
            "1,2,rare",
            "1,NA,",
            "1,2",
            "1,2,a,b",
            "",
            ",,",
            "1,2x,a",
            "0.5,2,a",
            '1,2,"a,b"',
            "1,2,é",
        ),
        *('1,2, "a"', '1,2,"a" ', '1,2,"a', '1,2,"a\nb"', '1,2,5" d', "1,2,\udce9", "1,2,a\0", "1,2,e\u0301"),
    ],
)
def test_same_table_or_error(tmp_path, monkeypatch, title, newline, odd, end):
    path = tmp_path / "data[1].csv"
    text = title + "\n".join(["y,x,g", *ROWS, odd, *ROWS[:5]]) + end
    path.write_text(text, "utf-8", "surrogateescape", newline)
    expected = outcome(path)
    monkeypatch.setattr(delimited, "_LARGE", 0)
    monkeypatch.setattr(delimited, "_WINDOW", 3000)
    np.testing.assert_equal(outcome(path), expected)


@pytest.mark.parametrize("last", ["a", "rare", ""])
def test_a_rare_level_among_many_rows_is_kept(tmp_path, last):
    texts = ["a", "b", "c"] * 4 * 5000 + ["a", "b", last]
    (path := tmp_path / "data.csv").write_text("x,g\n" + "".join(f"1,{text}\n" for text in texts))
    column = lk.read_table(path).column("g")
    assert [(*column.levels, "")[code] for code in column.codes] == texts

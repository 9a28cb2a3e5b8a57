import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitkit.errors import ColumnWarning, DataError, InputError
from logitkit.tables import Factor, read_table

CLEAN = "y,size,city,n\nyes,1.5,Zürich,3\nno,-2.25,Köln,4\nyes,NA,Köln,5\nno,1200.5,Genève,6\n"
EXPECTED = {
    "y": ["yes", "no", "yes", "no"],
    "size": [1.5, -2.25, None, 1200.5],
    "city": ["Zürich", "Köln", "Köln", "Genève"],
    "n": [3, 4, 5, 6],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LONG = "y,x,z\n" + "".join(f"{i % 2},{i},{i % 7}\n" for i in range(300))


def values(column):
    if isinstance(column, Factor):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [value if value == value else None for value in column.tolist()]


def contents(table):
    return {name: values(table.column(name)) for name in table.names}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "data [1].csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.csv", text)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "numpy header": "# " + CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "spaces and decimal commas": EUROPEAN.replace(";", "  "),
    "european thousands": EUROPEAN.replace("1200", "1.200"),
    "money": CLEAN.replace("1200.5", '"$1,200.50"'),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Loans, May 2024\n\n" + EUROPEAN,
    "title over spaces": "Loans, May 2024\n\n" + CLEAN.replace(",", "  "),
    "padded title": "Loans,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "comment": "# a, b, c, d\n" + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("no,-2", ",,,\nno,-2") + " , , , \n",
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("Köln", ' "Köln" '),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": CLEAN.replace("\n", ",\n").replace("n,\n", "n\n", 1),
    "pandas index": pd.DataFrame(EXPECTED).to_csv(),
    "all quoted": pd.DataFrame(EXPECTED).to_csv(index=False, quoting=csv.QUOTE_ALL),
    "loose accent": CLEAN.replace("ö", "o\u0308", 1),
    "question mark": CLEAN.replace("NA", "?"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
    "zip": zipped(CLEAN),
    "parquet": pd.DataFrame(EXPECTED, index=[7, 3, 9, 1]).to_parquet(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert contents(read(content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2.5\n0,3.5\n", {"x0": [1, 0], "x1": [2.5, 3.5]}),
        ("1,5;1\n2,5;0\n", {"x0": [1.5, 2.5], "x1": [1, 0]}),
        ("  5.5e+01   1\n  4.1e+01   0\n", {"x0": [55, 41], "x1": [1, 0]}),
        ("a,NA\nb,1\na,2\n", {"x0": ["a", "b", "a"], "x1": [None, 1, 2]}),
        (",y\n0,1\n1,0\n", {"y": [1, 0]}),
        ("no\nyes\nno\n", {"x0": ["no", "yes", "no"]}),
        ("state\nnot ok\nok\nnot ok\n", {"state": ["not ok", "ok", "not ok"]}),
        ("y,2019,2020\n1,5,6\n0,7,8\n", {"y": [1, 0], "2019": [5, 7], "2020": [6, 8]}),
        ("0,1\n0.5,1.5\n2.5,0.1\n", {"0": [0.5, 2.5], "1": [1.5, 0.1]}),
        ("y,g\nTRUE,AA\nFALSE,Aa\nTRUE,aa\n", {"y": [True, False, True], "g": ["AA", "Aa", "aa"]}),
        ("y,k\n1,1\n0,2\n1,3+\n0,3+\n1,2\n", {"y": [1, 0, 1, 0, 1], "k": ["1", "2", "3+", "3+", "2"]}),
        ('y,t\n1,5" disk\n0,3" disk\n', {"y": [1, 0], "t": ['5" disk', '3" disk']}),
        (
            "违约,收入,城市\n是,1,北京\n否,2,上海\n".encode("gbk"),
            {"违约": ["是", "否"], "收入": [1, 2], "城市": ["北京", "上海"]},
        ),
    ],
)
def test_headers_and_types(read, content, expected):
    assert contents(read(content)) == expected


def test_a_late_decimal_is_not_rounded(read):
    assert read(LONG + "1,2.6,1\n").column("x")[-2:].tolist() == [299, 2.6]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_late_mark_of_a_missing_number_leaves_other_columns_whole(read, gap):
    table = read(LONG + gap + "NA,?,9007199254740993\n")
    assert [values(column)[-2:] for column in table.columns("yxz")] == [
        [1, None],
        [299, None],
        [5, 2**53 + 1],
    ]


def test_a_loose_accent_in_a_name_is_joined(read):
    assert read("y,gro\u0308sse\n1,2\n").names == ["y", "grösse"]


def test_full_width_letters_join_the_usual_level(read):
    with pytest.warns(ColumnWarning, match="was read as 'own'"):
        home = read("y,g\n1,own\n0,\uff4f\uff57\uff4e\n1,rent\n0,own\n").column("g")
    assert values(home) == ["own", "own", "rent", "own"]


def test_spellings_of_one_word_are_one_level(read):
    with pytest.warns(ColumnWarning, match="'yes' was read as 'Yes'"):
        outcome = read("y,x\nYes,1\nyes ,2\nno,3\nYes,4\n").column("y")
    assert (outcome.levels, outcome.codes.tolist()) == (("no", "Yes"), [1, 1, 0, 1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "1,2\n1,2,3\n", "Line 302 .* 2 cells"),
        (LONG + "1,2,3,4\n", "Line 302 .* 4 cells"),
        (LONG + "1,2,3,\n", "Line 302 .* 4 cells"),
        (LONG + "1,2,3,\n1,2\n", "Line 302 .* 4 cells"),
        (LONG + "1,2", "Line 302 .* 2 cells"),
        (LONG + '1,2,"3\n1,2,3\n', "line 302"),
        (LONG + "\n1,oops,3\n", "'x' holds 'oops' in line 303"),
        (LONG + "Total,9,9\n", "totals, in line 302"),
        ("y,x\n1,2,3\n0,4,5\n1,6,7\n", "Line 1 .* 2 cells"),
        ("1,2\n1,2,3\n0,4,5\n1,6,7\n", "Line 1 .* 2 cells"),
        ("#DIV/0!,2.5,1\n1.5,3.5,0\n2.5,1.5,1\n", "'#DIV/0!' in line 1"),
        ("y,x,x\n1,2,3\n", "2 and 3 are both named 'x'"),
        ("y,d\n1,2020-01-02\n0,2021-03-04\n", "line 2 .* a date"),
        ("y;x\n1;1,234\n0;2,345\n", "decimals or thousands"),
        ("y;x\n1;1,5\n0;2.5\n1;3,5\n", "'2.5' in line 3 .* other decimal mark"),
        ("y,x\n" + "".join(f"1,{i}%\n" for i in range(20)), "no unit"),
        ("y,x\n", "no rows"),
        ("", "empty"),
        (gzip.compress(LONG.encode())[:-20], "cut short"),
        (b"PAR1 and no more", "damaged"),
        (bytes(range(256)), "binary"),
    ],
    ids=range(21),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(DataError, match=message):
        contents(read(content))


def test_a_fault_in_an_unused_column_does_no_harm(read):
    assert read(LONG + "1,oops,3\n").column("z")[-1] == 3


def test_options_settle_what_a_file_leaves_open(read):
    assert values(read("y;x\n1;1,234\n", decimal=",").column("x")) == [1.234]
    assert values(read("y;x\n1;1,234\n", decimal=".").column("x")) == [1234]
    assert read("y,zip\n1,007\n0,7\n", text=["zip"]).column("zip").levels == ("007", "7")
    assert read("1,2\n3,4\n", header=True).names == ["1", "2"]
    assert read("a,b\nc,d\n", header=False).rows == 2
    assert read("y,имя\n1,2\n".encode("cp1251"), encoding="cp1251").names == ["y", "имя"]


def test_a_glob_joins_files_by_column_name(tmp_path):
    (tmp_path / "a.csv").write_text("y,x\n1,2\n")
    (tmp_path / "b.csv").write_text("x,y\n2.5,0\n")
    table = read_table(tmp_path / "*.csv")
    assert contents(table) == {"y": [1, 0], "x": [2, 2.5]}
    assert table.place(1) == f"line 2 of {tmp_path / 'b.csv'}"
    (tmp_path / "c.csv").write_text("y,z\n1,2\n")
    with pytest.raises(DataError, match=r"c\.csv has the column 'x'"):
        read_table(tmp_path / "*.csv")


def test_parquet_reads_only_the_columns_needed(tmp_path):
    pl.DataFrame(EXPECTED).write_parquet(path := tmp_path / "a.parquet")
    assert read_table(path, columns=["n", "y"]).names == ["y", "n"]
    with pytest.raises(DataError, match="Did you mean 'size'"):
        read_table(path, columns=["sise"]).column("sise")


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.text('ab ,;"\n', max_size=5)), min_size=2, max_size=9),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(read, rows, separator):
    rows = [(0.5, "xx"), *((number, f"x{text}x") for number, text in rows)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("number", "text"), *rows])
    assert list(zip(*contents(read(buffer.getvalue())).values(), strict=True)) == rows


@given(st.text('12a,;. \t"#\n\r', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_whole_columns_or_a_clear_error(read, content, header):
    try:
        table = read(content, header=header)
        assert all(len(column) == table.rows for column in table.columns(table.names))
        assert table.place(table.rows - 1).startswith("line")
    except InputError as error:
        assert str(error).endswith(".")


def test_a_space_after_a_quote_inside_a_cell_of_two_lines_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text('n,t\n1,"x\n"" ,x"\n2,y\n')
    assert read_table(tmp_path / "a.csv").column("t").levels == ('x\n" ,x', "y")

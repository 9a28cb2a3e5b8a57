import datetime

import numpy as np
import openpyxl
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import logitkit as lk
from logitkit.errors import DataError, OptionError

ROWS = [["y", "x", "g"], [1, 0.123456789012345, "a"], [0, "2.5", "b "], [], [1, 1e-12, "a"], [0, None, "b"]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_sheet_as_people_type_it(workbook):
    rows = [[], [None, "Loans"], [], *([None, *row] for row in ROWS)]
    table = lk.read_table(workbook(notes=[["Read me"]], loans=rows))
    assert table.names == ["y", "x", "g"]
    assert table.column("x")[:3].tolist() == [0.123456789012345, 2.5, 1e-12]
    assert table.column("g").levels == ("a", "b")
    assert table.place(2).startswith("row 8 of sheet 'loans'")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, "#DIV/0!", 2], "ERROR. in row 3"),
        ([1, 2, "oops"], "'oops' in row 4"),
        ([datetime.date(2024, 1, 2)] * 3, "row 2 .* a date"),
    ],
)
def test_faults_in_a_sheet_are_named(workbook, cells, message):
    table = lk.read_table(workbook(data=[["y", "x"], *([1, cell] for cell in cells)]))
    with pytest.raises(DataError, match=message):
        table.column("x")


def test_one_of_several_sheets_must_be_chosen(workbook):
    path = workbook(old=ROWS, new=ROWS[:3])
    with pytest.raises(OptionError, match="'old', 'new'"):
        lk.read_table(path)
    assert lk.read_table(path, sheet="New").rows == 2


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((word, "gbk") for word in ["是", "否", "男", "北京", "收入", "年龄", "性别"]),
        *((word, "cp1252") for word in ["é", "Köln", "Größe", "año", "€", "São", "Genève", "créée", "ÅÄÖ"]),
    ],
)
def test_a_short_file_in_a_legacy_encoding(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_text(f"y,x,g\n1,2.5,{text}\n0,3.5,{text}\n" + f"1,1,{text}\n" * 20, encoding)
    assert lk.read_table(tmp_path / "a.csv").column("g").levels == (text,)


def test_libsvm_stays_sparse(tmp_path):
    (path := tmp_path / "a.svm").write_text("# made by hand\n+1 1:0.5 3:1\n\n-1 2:1.5\n")
    table = lk.read_table(path)
    assert table.matrix.toarray().tolist() == [[0.5, 0, 1], [0, 1.5, 0]]
    assert (table.labels.tolist(), table.column("x1").tolist()) == ([1, -1], [0, 1.5])
    assert table.features(4, 1).toarray().tolist() == [[0.5, 0, 1, 0], [0, 1.5, 0, 0]]
    assert table.place(1) == f"line 4 of {path}"
    path.write_text("+1 1:0.5\n-1 2:1\n-1 2:oops\n+1 1:2\n")
    with pytest.raises(DataError, match="Line 3 "):
        lk.read_table(path)


@pytest.mark.parametrize("seed", range(6))
def test_libsvm_is_read_as_scikit_learn_reads_it(tmp_path, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 12)) * 10.0 ** rng.integers(-30, 30, 12) * (rng.random((40, 12)) < 0.15)
    X[0, 0] = 1
    extras = {"comment": "a: b", "query_id": np.arange(40)} if seed % 2 else {}
    dump_svmlight_file(X, rng.choice([-1, 1, 2.5], 40), str(path := tmp_path / "a.svm"), **extras)
    if seed > 2:
        path.write_bytes(path.read_bytes().replace(b"\n", b" \r\n\n").replace(b" ", b" \t"))
    table, (matrix, labels) = lk.read_table(path), load_svmlight_file(path)
    assert table.matrix.shape == matrix.shape and (table.matrix != matrix).nnz == 0
    assert table.labels.tolist() == labels.tolist()


@pytest.mark.parametrize(
    "line",
    ["2:1 3:1", "1 1 2:1", "1 2:", "1 :2", "2:", "1 2:1:1", "1 3:1 2:1", "1 2:1 2:1", "1 2.5:1", "1 -2:1"],
)
def test_a_bad_libsvm_line_is_named(tmp_path, line):
    (path := tmp_path / "a.svm").write_text(f"1 1:0.5\n\n{line}\n0 1:2\n")
    with pytest.raises(DataError, match="Line 3 "):
        lk.read_table(path)

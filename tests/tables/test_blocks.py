import gzip
import io
import pickle

import pandas as pd
import polars as pl
import pytest

from logitkit.errors import ColumnWarning, DataError
from logitkit.tables import Factor, block_loaders, estimated_bytes, read_blocks, read_table
from logitkit.tables.files import blocks

ROWS = "".join(f"{i % 2},{i / 4},{'abc'[i % 3]}\n" for i in range(900))
TEXT = "y,x,g\n" + ROWS


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_CHUNK_BYTES", 1001)

    def save(content, name="data"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def cells(tables):
    def values(column):
        if isinstance(column, Factor):
            return [column.levels[code] if code >= 0 else None for code in column.codes]
        return [value if value == value else None for value in column.tolist()]

    return [row for t in tables for row in zip(*map(values, t.columns(t.names)), strict=True)]


FILES = {
    "plain": TEXT,
    "gzip": gzip.compress(TEXT.encode()),
    "utf-16": TEXT.replace("b", "北").encode("utf-16"),
    "late accents": (TEXT + "1,2,Köln\n0,3,Genève\n").encode("cp1252"),
    "cr": TEXT.replace("\n", "\r"),
    "title and gaps": "Loans\n\n" + TEXT.replace("a\n", "a\n\n").replace("\n", "\r\n"),
    "cells of several lines": TEXT.replace("b", '"b\n\nb,\nb"'),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "digits among levels": TEXT + "1,2,7\n" * 400,
    "parquet": pd.read_csv(io.StringIO(TEXT)).to_parquet(row_group_size=250),
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_blocks_hold_the_rows_and_places_of_the_whole(save, content):
    whole, parts = read_table(save(content)), list(read_blocks(save(content), rows=70))
    assert cells(parts) == cells([whole])
    assert max(part.rows for part in parts) <= 70
    assert parts[-1].place(parts[-1].rows - 1) == whole.place(whole.rows - 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "1,oops,a\n" * 300, "'oops' in line 902"),
        (TEXT + "1,2", "Line 902 of .*data has 2 cells"),
        (TEXT + '1,2,"a\n' + ROWS, "line 902"),
        (gzip.compress(TEXT.encode())[:-20], "data: it is damaged or cut short"),
        (FILES["parquet"][:-20], "data is a damaged"),
    ],
    ids=range(5),
)
def test_late_faults_are_named(save, content, message):
    with pytest.raises(DataError, match=message):
        cells(read_blocks(save(content)))


def test_a_later_file_is_read_like_the_first(save, tmp_path):
    save("y,x\nyes,1\nno,2\n", "a.csv")
    save("x,y\n3,Yes\n", "b.csv")
    with pytest.warns(ColumnWarning):
        assert cells(read_blocks(tmp_path / "*.csv")) == [("yes", 1), ("no", 2), ("yes", 3)]
    save("y,z\n1,2\n", "c.csv")
    with pytest.raises(DataError, match=r"c\.csv has the column 'x'"):
        list(read_blocks(tmp_path / "*.csv"))


def test_standard_input_is_streamed(save, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES["gzip"])))
    assert cells(read_blocks("-")) == cells([read_table(save(TEXT))])


def test_parquet_blocks_load_in_any_order(save):
    loaders = pickle.loads(pickle.dumps(block_loaders(path := save(FILES["parquet"]), 400, ["x"])))
    assert [load().column("x")[0] for load in loaders[::-1]] == [200, 100, 0]
    assert estimated_bytes(path, ["x", "y"]) == 900 * 16
    assert block_loaders(save(TEXT), 400) is None
    assert estimated_bytes(save(TEXT)) > 900 * 24


def test_parquet_keeps_the_categories_of_pandas(save):
    sizes = pd.Categorical(["mid", "high", "low", "mid"], ["low", "mid", "high"])
    path = save(pd.DataFrame({"s": sizes, "n": pd.Categorical([3, 1, 3, 2])}).to_parquet(row_group_size=2))
    assert read_table(path).column("s").levels == ("low", "mid", "high")
    assert read_table(path).column("n").levels == (1, 2, 3)
    assert cells(read_blocks(path, rows=1)) == list(zip(sizes, [3, 1, 3, 2], strict=True))
    pl.DataFrame({"s": pl.Series(["b", "a"], dtype=pl.Categorical)}).write_parquet(path)
    assert read_table(path).column("s").levels == ("a", "b")

import csv
import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.tables.write import write_blocks, write_table

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|x", "-A1", " =A1", "\t=A1"]


def parsed(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz"])
@given(cells=st.lists(st.text('a7,;"\n\r\té ').map(lambda cell: f"0{cell}"), min_size=2, max_size=6))
def test_text_comes_back_as_it_was(cells, name, tmp_path_factory):
    path, table = tmp_path_factory.mktemp("out") / name, pa.table({"a,b": cells, "n": range(len(cells))})
    write_blocks([table[:1], table[1:]], path)
    content = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    rows = parsed(content.decode(), "\t" if "tsv" in name else ",")
    assert rows == [["a,b", "n"], *([cell, str(n)] for n, cell in enumerate(cells))]


def test_formulas_in_csv_become_text_and_numbers_stay_numbers(tmp_path):
    harmless = ["-5", "-1,5", "+3.5e-2", "-", "a=b"]
    write_table(pa.table({"=name": FORMULAS + harmless}), tmp_path / "out.csv")
    cells = [cell for [cell] in parsed((tmp_path / "out.csv").read_text())]
    assert cells == ["'=name", *(f"'{formula}" for formula in FORMULAS), *harmless]


def test_control_characters_do_not_reach_the_terminal(capsys):
    write_table(pa.table({"é\x1b[2J": ["\x1b]0;title\x07", "\u202eevil"]}), None)
    assert capsys.readouterr().out.splitlines() == [r"é\x1b[2J", r'"\x1b]0;title\x07"', r"\u202eevil"]


def test_a_sheet_keeps_text_as_text(tmp_path):
    texts = [*FORMULAS, "https://example.com", "<r>markup</r>", "007"]
    write_table(pa.table({"=text": texts}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=text", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_sheet_has_numbers_only_where_no_digit_is_lost(tmp_path):
    columns = {
        "id": ["007", "12"],
        "size": ["1.50", ""],
        "long": ["12345678901234567", "1"],
        "p": [0.5, None],
    }
    write_table(pa.table(columns), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [("007", 1.5, "12345678901234567", 0.5), ("12", None, 1, None)]
    assert sheet["B2"].number_format == "0.00"


def test_parquet_keeps_types(tmp_path):
    table = pa.table({"id": ["007", "=1"], "n": [1, 2], "list": [[1.5], []]})
    write_blocks([table[:1], table[1:]], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == table.to_pydict()


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_a_failure_midway_leaves_only_the_earlier_file(name, save, tmp_path):
    def blocks():
        yield pa.table({"a": [1]})
        raise ValueError("a bad row")

    path = save("earlier", name)
    with pytest.raises(ValueError, match="a bad row"):
        write_blocks(blocks(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("out.json", [1], "end its name with .csv"),
        ("out.xlsx", ["x" * 40_000], "too long for a sheet"),
        ("out.xlsx", pa.nulls(2**20), "at most 1,048,576 rows"),
    ],
    ids=range(3),
)
def test_what_cannot_be_written_whole_is_refused(name, cells, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        write_table(pa.table({"a": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())

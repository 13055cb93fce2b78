"""One small table, saved in the ways that people save tables. Each must read as the values written here."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.tables import delimited, limits
from nearkin.tables.options import Reading
from nearkin.tables.read import read_table
from nearkin.workflows.dataset import read_dataset

HEADER = ["city", "weight", "price", "kind"]
CITIES, KINDS = ["Köln", "São Paulo", "Zürich"], ["apple", "pear"]
ROWS = [[CITIES[i % 3], 10.5 + 7 * i % 13, 990.25 + 137 * (11 * i % 29), KINDS[i % 2]] for i in range(400)]


def text(separator=",", number=str, cell=str, header=HEADER, quoting=csv.QUOTE_MINIMAL):
    rows = [[cell(number(each) if isinstance(each, float) else each) for each in row] for row in ROWS]
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows([header, *rows] if header else rows)
    return written.getvalue()


def with_lines(insertions):
    lines = text().splitlines()
    for number, line in sorted(insertions.items()):
        lines.insert(number - 1, line)
    return "\n".join(lines) + "\n"


def grouped(thousands, decimal):
    return lambda value: f"{value:,}".translate({ord(","): thousands, ord("."): decimal})


SAVED = {
    "plain": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "aligned with spaces": text(" ").replace(" 1", "    1"),
    "decimal commas": text(";", grouped("", ",")),
    "quoted decimal commas": text(",", grouped("", ",")),
    "decimal commas, no header": text(";", grouped("", ","), header=None),
    "thousands commas": text("\t", grouped(",", ".")),
    "thousands points": text(";", grouped(".", ",")),
    "thousands spaces": text(";", grouped("\u202f", ",")),
    "thousands apostrophes": text(";", grouped("'", ".")),
    "currency": text(number=lambda value: f"${value:,.2f}"),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text("\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": text().encode("utf-16-le"),
    "Windows text": text().replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": text().replace("\n", "\r"),
    "no last line end": text().rstrip(),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
    "aligned with tabs": text("\t", cell=lambda value: str(value).replace("10.5", "\t10.5")).replace(
        "São Paulo", '"São Paulo"'
    ),
    "title with as many cells": "Apples, pears, their weights, and prices\n\n" + text(),
    "groups above the names": "Place,Fruit,Fruit,Fruit\n" + text(),
    "descriptions": with_lines({2: "Where?,How heavy?,How dear?,Which?", 3: "Q1,Q2,Q3,Q4"}),
    "ruled": with_lines({2: "-----+------+-----+----"}),
    "ruled in each column": with_lines({2: "----,--,-----,-"}),
    "joined, each with a BOM": with_lines({9: "\ufeff" + ",".join(HEADER), 350: "\ufeff" + ",".join(HEADER)}),
    "some invisible spaces": text().replace("pear", "pear\u200b", 9),
    "sep line": "sep=;\n" + text(";"),
    "titles": "Fruit survey\nExported on 3 May, by the office\n\n" + text(),
    "padded titles": "Fruit survey,,,\n,,,\n" + text(),
    "comments on top": "# fruit, by city\n# second line\n" + text(),
    "no header": text(header=None),
    "blank rows": with_lines({1: "", 5: "", 350: "  "}) + "\n\n",
    "rows of separators": with_lines({5: ",,,", 350: ",,,"}) + ",,,\n",
    "repeated header": with_lines({350: ",".join(HEADER)}),
    "units": with_lines({2: ",kg,€,"}),
    "footer": text() + "\nSource: the office\nPage 1\n",
    "padded footer": text() + "Source: the office,,,\n",
    "totals": text() + "Total,6600,1160000,\n",
    "separators at line ends": text(";").replace("\n", ";;\n"),
    "empty first column": "," + text().replace("\n", "\n,").removesuffix(","),
    "padded cells": text(cell=lambda value: f"  {value} "),
    "padding before quotes": text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "everything quoted": text(quoting=csv.QUOTE_ALL),
    "names in capitals": text(header=[name.upper() for name in HEADER]),
    "some labels in capitals": text().replace("pear", "PEAR", 9).replace("Köln", "KÖLN", 9),
    "some accents stored apart": text().replace("ö", "o\u0308", 9),
    "some wide characters": text()
    .replace("10.5", "\uff11\uff10\uff0e\uff15")
    .replace("pear", "\uff50ear", 9),
}


@pytest.fixture(params=[delimited.BLOCK_CHARACTERS, 1], ids=["one block", "small blocks"])
def block_size(request, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", request.param)


def assert_is_the_table(dataset):
    assert dataset.features.numbers.tolist() == [row[1:3] for row in ROWS]
    cities = np.array(dataset.schema.inputs[0].levels)[dataset.features.categories.ravel()]
    assert cities.tolist() == [row[0] for row in ROWS]
    assert dataset.classes[dataset.target].tolist() == [row[3] for row in ROWS]


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way, save):
    dataset = read_dataset(save(SAVED[way]))
    assert_is_the_table(dataset)
    numbered = ["column1", "column2", "column3", "column4"]
    assert [name.lower() for name in dataset.table.names] == (numbered if "no header" in way else HEADER)


@pytest.mark.parametrize("way", ["plain", "gzip", "UTF-16"])
def test_standard_input(way, save, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(save(SAVED[way]).read_bytes())))
    assert_is_the_table(read_dataset("-"))


@pytest.mark.parametrize(
    ("way", "notice"),
    [
        ("titles", "skipped 2 lines above the table: 'Fruit survey'"),
        ("footer", "skipped a footer of 2 lines from line 403: 'Source: the office'"),
        ("totals", "skipped a footer of 1 line from line 402: 'Total'"),
        ("rows of separators", "skipped 3 blank rows"),
        ("units", "skipped a row under the header: 'kg', '€'"),
        ("repeated header", "skipped 1 repeated header"),
        ("no header", "400 rows, with no header"),
        ("some labels in capitals", "read 'PEAR' as 'pear'"),
    ],
)
def test_what_is_skipped_or_respelled_is_reported(way, notice, save, caplog):
    read_dataset(save(SAVED[way]))
    assert notice in caplog.text


@pytest.mark.parametrize("marker", ["", "NA", "N/A", "#N/A", "?", "NULL", "nan", "-", "None", "#DIV/0!"])
def test_the_usual_markers_leave_a_column_numeric(marker, save, caplog):
    dataset = read_dataset(save(text(number=lambda value: marker if value == 10.5 else value)))
    weights = [np.nan if row[1] == 10.5 else row[1] for row in ROWS]
    np.testing.assert_array_equal(dataset.features.numbers[:, 0], weights)
    assert "is not a number" not in caplog.text


@pytest.mark.parametrize("line", [3, 101, 380])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Köln,1.5", " has 2 cells where the table has 4 columns"),
        ("Köln", " has 1 cell where the table has 4 columns"),
        ("Köln,1,5,2.5,pear", " has 5 cells where the table has 4 columns; 'pear' is outside"),
        ("city,price,weight,kind", " repeats the header in another order"),
        ('"Köln,1.5,2.5,pear', ": a cell opens with a quotation mark that is not closed"),
    ],
)
def test_a_broken_row_is_an_error_that_names_its_line(line, row, cause, save):
    with pytest.raises(ValueError, match=f"line {line}{cause}"):
        read_table(save(with_lines({line: row})))


@pytest.mark.parametrize(("above", "last"), [("Köln", "Köln"), ("row 9", "row 10")])
def test_a_last_row_that_starts_like_the_others_is_no_footer(above, last, save):
    assert len(read_table(save(f"a,b,c\n{above},1,2\n{last},,\nSource: us,,\n"))) == 2


def test_rows_with_only_a_first_cell_may_be_data(save):
    assert len(read_table(save("title,stars\nThe Birds,\nRear Window,5\nThe Wrong Man,\n"))) == 3
    assert len(read_table(save("2021-07-06,,\n2021-07-07,1.5,3\n2021-07-08,2.5,4\n"))) == 3


def test_commas_in_every_row_of_text_do_not_outvote_the_header(save):
    rows = "".join(f"Elm Street, {number}, Leeds;north\n" for number in range(20))
    assert read_table(save("address;region\n" + rows)).names == ("address", "region")


def test_rows_that_only_resemble_totals_or_headers_are_data(save):
    assert len(read_table(save("firm,staff,land\nShell,9,UK\nTotal,8,France\n"))) == 2
    assert len(read_table(save("0,1,2\n5.5,3.5,0\n4.5,1.5,1\n0,1,2\n1,0,2\n"))) == 4
    assert len(read_table(save("name,a,b\nAl,absent,absent\nBo,1,2\nCy,3,4\n"))) == 3


@pytest.mark.parametrize("names", [("1", "2"), ("gene a", "gene b")])
def test_row_names_that_the_header_lacks_get_a_column(names, save):
    table = read_table(save("x\ty\n{}\t5.5\tup\n{}\t7.5\tdown\n".format(*names)))
    assert table.records([0]) == [{"column1": names[0], "x": "5.5", "y": "up"}]


def test_decimal_commas_that_were_not_quoted_are_no_row_names(save):
    with pytest.raises(ValueError, match="line 2 has 3 cells"):
        read_table(save("x,y\n5,5,up\n7,5,down\n"))


def test_a_remark_in_the_margin_is_not_the_target(save):
    assert read_dataset(save("x,y,\n1,up,\n2,down,check\n3,up,\n")).schema.target_name == "y"


def test_a_table_that_stays_in_one_column_is_refused(save):
    with pytest.raises(ValueError, match=r"just one column, 'x\^y'.*--separator"):
        read_dataset(save("x^y\n1^up\n2^down\n"), "y")


def test_a_change_of_encoding_is_an_error_that_names_its_line(save):
    with pytest.raises(ValueError, match="line 30002 is not utf_8"):
        read_table(save(("name,n\n" + "café,1\n" * 30_000).encode() + "café,2\n".encode("cp1252")))


def test_a_file_that_ends_in_the_middle_of_a_row_is_refused(save):
    with pytest.raises(ValueError, match="line 402 has 2 cells"):
        read_table(save(text() + "Köln,1"))


@pytest.mark.usefixtures("block_size")
def test_lines_are_counted_through_line_breaks_in_cells(save):
    rows = ['"two\nlines",1' if i % 700 == 0 else "one,2" for i in range(3000)]
    table = read_table(save("note,n\n" + "\n".join(rows) + "\nSource: the office"))
    starts = 2 + np.cumsum([0] + [1 + row.count("\n") for row in rows[:-1]])
    assert table.lines.tolist() == starts.tolist()


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("later", ['7,"said"', "7,plain"])
def test_an_open_quote_in_the_last_column_swallows_no_rows(later, save):
    rows = ["1,plain"] * 900 + ['2,"open', "3,plain", later] + ["4,plain"] * 900
    with pytest.raises(ValueError, match="line 902: a cell opens with a quotation mark"):
        read_table(save("n,note\n" + "\n".join(rows)))


@pytest.mark.usefixtures("block_size")
@given(cells=st.lists(st.text('ab,"\n;é', min_size=1).map(lambda cell: f"x{cell}"), min_size=1, max_size=5))
def test_cells_come_back_as_the_csv_module_wrote_them(cells, tmp_path_factory):
    rows = [[str(i), cells[i % len(cells)] if i % 400 > 390 else "plain", "z"] for i in range(900)]
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["n", "text", "end"], *rows])
    assert [list(row.values()) for row in read_table(path).to_arrow().to_pylist()] == rows


def test_a_statistics_office_export(save):
    lines = [f"Côte {i}\tU.S. dollars\t{1000.5 + 977 * i:,}\t{2010 + i % 4}" for i in range(30)]
    lines[7] = "Curaçao\tU.S. dollars\tn/a\t2012"
    content = "\r\n".join(["Country\tUnits\t2015\tEstimates After", *lines, "", "The Fund, Outlook, 2016"])
    dataset = read_dataset(save(content.encode("latin-1")), "2015")
    assert dataset.target.tolist() == [1000.5 + 977 * i for i in range(30) if i != 7]
    assert dataset.table.cell(0, "Country") == "Côte 0"


@pytest.mark.usefixtures("block_size")
def test_double_colons_divide_cells(save):
    rows = [[str(i), f"Up, Down: Part {i}", "Comedy|Drama"] for i in range(2000)]
    table = read_table(save("".join("::".join(row) + "\n" for row in rows)))
    assert [list(row.values()) for row in table.to_arrow().to_pylist()] == rows


def test_the_first_accent_may_come_late(save):
    table = read_table(save(("name,n\n" + "plain,1\n" * 30_000 + "café,2\n").encode("cp1252")))
    assert table.cell(30_000, "name") == "café"


def test_options_overrule_what_is_detected(save):
    table = read_table(
        save("Łódź:1\nKraków:2\n".encode("cp1250")), Reading(separator=":", header=False, encoding="cp1250")
    )
    assert table.to_arrow().to_pydict() == {"column1": ["Łódź", "Kraków"], "column2": ["1", "2"]}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0,1,2\n5.5,3.5,0\n4.5,1.5,1\n", ("0", "1", "2")),
        ("land,2019,2020\nChad,3.5,7.5\nPeru,1.5,2.5\n", ("land", "2019", "2020")),
        (",a,a\n0,1.5,2\n1,2.5,3\n", ("column1", "a", "a_2")),
        ("1,2,3\n4,5,6\n", ("column1", "column2", "column3")),
        ("length,spam\n12,ham\n80,spam\n", ("length", "spam")),
        ("5more,7\n2,3\n4,3\n3,1\n5more,2\n", ("column1", "column2")),
        ("weight\n1,5\n2,25\n", ("weight",)),
        ("colour,size\nred,big\nblue,big\n", ("colour", "size")),
        ("red,big\nblue,big\nred,small\n", ("column1", "column2")),
    ],
)
def test_headers_that_are_hard_to_tell(content, names, save):
    assert read_table(save(content)).names == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("a,b\n", "has no rows of data"),
        (with_lines({2: "K\0,1,2,pear"}), "line 2 has a NUL character"),
        ('[\n  {"a": 1, "b": 2},\n  {"a": 3, "b": 4}\n]', "is JSON"),
        (gzip.compress(text().encode())[:200], "damaged or cut short"),
        (bz2.compress(text().encode())[:20] + bytes(99), "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"PAR1 and no more", "cannot be read as Parquet"),
        (b"\x93NUMPY and no more", "cannot be read as NumPy arrays"),
    ],
    ids=range(10),
)
def test_what_is_not_a_table_is_refused(content, cause, save):
    with pytest.raises(ValueError, match=cause):
        read_table(save(content))


def test_too_many_columns_are_refused(save):
    with pytest.raises(ValueError, match="100,001 columns, and the limit is 100,000"):
        read_table(save("1," * limits.MOST_COLUMNS + "1\n"))


@pytest.mark.parametrize("line", [2, 380])
def test_too_long_a_cell_is_refused(line, save):
    with pytest.raises(ValueError, match=f"line {line}.* longer than the limit"):
        read_table(save(with_lines({line: "x" * (limits.LONGEST_CELL + 1) + ",1,2,pear"})))


def test_a_file_that_unpacks_too_far_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 10**6)
    with pytest.raises(ValueError, match=re.escape("unpacks to over 1 MB")):
        read_table(save(gzip.compress(b"0,0\n" * 10**6)))

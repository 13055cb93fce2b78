"""Frames, workbooks, Parquet files and arrays."""

import pickle
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from scipy.spatial.distance import cdist

from nearkin import Index
from nearkin.tables import blocks, limits, parquet
from nearkin.tables.blocks import ParquetRows
from nearkin.tables.layout import Expected
from nearkin.tables.options import Reading
from nearkin.tables.read import read_blocks, read_table
from nearkin.workflows.dataset import prepare, read_dataset

COLUMNS = {
    "size": [None if i == 3 else 7 * i % 11 + 0.125 for i in range(12)],
    "ripe": [i % 3 == 0 for i in range(12)],
    "picked": [date(1970, 1, 1) + timedelta(days=19_000 + i * i) for i in range(12)],
    "colour": ["red", "green", None] * 4,
    "kind": ["pear", "apple"] * 6,
}
NUMBERS = [[np.nan if i == 3 else 7 * i % 11 + 0.125, i % 3 == 0, 19_000 + i * i] for i in range(12)]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def as_workbook(folder):
    rows = [["Fruit survey"], [], list(COLUMNS), *zip(*COLUMNS.values(), strict=True), [], ["Source: us"]]
    return workbook(folder / "table.xlsx", About=[["Read me"]], Data=rows)


def as_parquet(folder):
    pq.write_table(pa.table(COLUMNS), folder / "table.data", row_group_size=5)
    return folder / "table.data"


def as_parquet_folder(folder):
    for row in range(12):
        pq.write_table(pa.table({name: [COLUMNS[name][row]] for name in COLUMNS}), folder / f"p{row}.parquet")
    (folder / "_SUCCESS").touch()
    return folder


SOURCES = {
    "pandas": lambda _: pd.DataFrame(COLUMNS),
    "pandas, nullable": lambda _: pd.DataFrame(COLUMNS).convert_dtypes().astype({"colour": "category"}),
    "Polars": lambda _: pl.DataFrame(COLUMNS),
    "Polars, categorical": lambda _: pl.DataFrame(COLUMNS).cast({"colour": pl.Categorical}),
    "Arrow": lambda _: pa.table(COLUMNS),
    "columns": lambda _: COLUMNS,
    "records": lambda _: pa.table(COLUMNS).to_pylist(),
    "workbook": as_workbook,
    "Parquet": as_parquet,
    "Parquet folder": as_parquet_folder,
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_same_table(source, tmp_path):
    dataset = read_dataset(SOURCES[source](tmp_path))
    assert dataset.features.names == ("size", "ripe", "picked", "colour")
    np.testing.assert_array_equal(dataset.features.numbers, NUMBERS)
    assert dataset.features.categories.ravel().tolist() == [1, 0, -1] * 4
    assert dataset.classes[dataset.target].tolist() == COLUMNS["kind"]


def test_a_frames_column_may_mix_numbers_words_and_gaps(caplog):
    frame = pd.DataFrame({"x": [1.5, 2, "oops", np.nan, pd.NA, pd.NaT, 4, 5], "y": ["a", "b"] * 4})
    np.testing.assert_array_equal(read_dataset(frame).features.numbers.ravel(), [1.5, 2, *[np.nan] * 4, 4, 5])
    assert "row 3, column 'x': 'oops' is not a number. It is treated as missing.\n" in caplog.text


def test_a_sheet_is_chosen_by_name(tmp_path):
    path = workbook(tmp_path / "book.xlsx", First=[["a", "b"], [1, 2]], Second=[["c", "d"], [3, "x"]])
    assert read_dataset(path, sheet="second").table.names == ("c", "d")
    with pytest.raises(ValueError, match=r"no sheet 'Third'\. It has 'First', 'Second'"):
        read_dataset(path, sheet="Third")


def test_a_sheets_text_has_a_decimal_mark_but_its_numbers_do_not(tmp_path):
    path = workbook(tmp_path / "text.xlsx", Data=[["a", "b", "y"], ["4.934", "0,5", "x"], ["12", "2,5", "y"]])
    assert read_dataset(path).features.numbers.tolist() == [[4934, 0.5], [12, 2.5]]
    path = workbook(tmp_path / "both.xlsx", Data=[["a", "b", "y"], [4.934, "1,234", "x"], [12, "2", "y"]])
    assert read_dataset(path, decimal="comma").features.numbers.tolist() == [[4.934, 1.234], [12, 2]]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C3", "Title")
        sheet.write_row("B4", ["city", "n"])
        sheet.merge_range("B5:B7", "Oslo")
        sheet.write_column("C5", [1, 2, 3, 4])
    assert read_table(tmp_path / "merged.xlsx").column("city").to_pylist() == ["Oslo", "Oslo", "Oslo", ""]


def test_a_sheet_of_billions_of_empty_cells_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "near")
        sheet.write("XFD1048576", "far")
    with pytest.raises(ValueError, match="limit"):
        read_table(tmp_path / "far.xlsx")


def test_a_partitioned_folder_keeps_the_columns_in_its_folders_names(tmp_path):
    table = pa.table({"x": [1, 2, 3], "city": ["New York", "Oslo", None]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["city"])
    assert read_table(tmp_path).to_arrow().sort_by("x") == table


def test_parquet_files_that_disagree_are_refused(tmp_path):
    pq.write_table(pa.table({"x": [1], "y": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"x": [1]}), tmp_path / "b.parquet")
    with pytest.raises(ValueError, match="do not both have 'y'"):
        read_table(tmp_path)


def test_a_long_text_that_parquet_stores_once_counts_in_every_row(tmp_path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(1000, np.int32), ["x" * limits.LONGEST_CELL])
    pq.write_table(pa.table({"x": texts}), tmp_path / "long.parquet", store_schema=False)
    with pytest.raises(ValueError, match="past the limit"):
        read_table(tmp_path / "long.parquet")


def test_memory_does_not_grow_through_a_large_row_group_of_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 100_000)
    ids = pa.array(np.arange(600_000) + 10**15).cast(pa.string())
    pq.write_table(pa.table({"id": ids}), tmp_path / "ids.parquet", row_group_size=len(ids))
    reading = read_blocks(tmp_path / "ids.parquet", Reading(), Expected())
    in_use = [pa.total_allocated_bytes() for _ in reading]
    assert max(in_use) - in_use[0] < ids.nbytes / 4


def test_arrays_are_flattened_and_not_scaled(tmp_path):
    images = np.arange(48, dtype=np.uint8).reshape(6, 2, 4)
    np.savez(
        tmp_path / "split.npz", X_train=images[:4], y_train=[0, 1, 0, 1], X_test=images[4:], y_test=[1, 0]
    )
    dataset, settings = prepare(tmp_path / "split.npz")
    assert (settings.scale, settings.column_weights) == ("none", "equal")
    np.testing.assert_array_equal(dataset.features.numbers, images[:4].reshape(4, 8), strict=True)
    np.testing.assert_array_equal(dataset.test.features.numbers, images[4:].reshape(2, 8))
    assert dataset.test.target.tolist() == [1, 0]
    assert prepare(tmp_path / "split.npz", labelled=False)[0].features.numbers.shape == (4, 8)


def test_the_last_column_of_an_npy_file_is_its_target(tmp_path):
    np.save(tmp_path / "rows.npy", [[0.5, 1.5, 0], [2.5, 3.5, 1]])
    dataset = read_dataset(tmp_path / "rows.npy")
    assert (dataset.features.numbers.tolist(), dataset.classes.tolist()) == ([[0.5, 1.5], [2.5, 3.5]], [0, 1])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"data": [[1]]}, "must hold X and y.* but it holds 'data'"),
        ({"X": [[1], [2]], "y": [1]}, "X has 2 rows, but y has the shape"),
        ({"X": np.array([[{}]]), "y": [1]}, "holds Python objects"),
    ],
)
def test_an_npz_of_the_wrong_arrays_is_refused(arrays, cause, tmp_path):
    np.savez(tmp_path / "wrong.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        read_table(tmp_path / "wrong.npz")


@pytest.fixture
def vectors(tmp_path, monkeypatch):
    """Rows spread unevenly over Parquet files, as a number and a list of three in each row."""
    monkeypatch.setattr(blocks, "_BATCH_VALUES", 1000)
    rows = np.random.default_rng(0).integers(0, 9, (6000, 4)).astype(np.float32)
    for name, part in zip([1, 2, 3, 10], np.split(rows, [2500, 2500, 2503]), strict=True):
        lists = pa.array(part[:, 1:].tolist(), pa.list_(pa.float32()))
        table = pa.table({"note": pa.repeat("text", len(part)), "first": part[:, 0], "rest": lists})
        pq.write_table(table, tmp_path / f"part-{name}.parquet", row_group_size=700)
    return rows


def test_parquet_rows_are_sliced_in_any_order(vectors, tmp_path):
    rows = pickle.loads(pickle.dumps(ParquetRows(tmp_path, ["first", "rest"])))
    assert rows.shape == vectors.shape
    for span in [slice(2400, 2600), slice(5, 9), slice(5990, 7000), slice(9, 9), slice(None)]:
        np.testing.assert_array_equal(rows[span], vectors[span], strict=True)


def test_parquet_rows_are_searched_exactly(vectors, tmp_path):
    queries = vectors[:20] + 0.5
    index = Index.on_disk(ParquetRows(tmp_path, ["first", "rest"]), memory=2**20)
    nearest = np.argsort(cdist(queries, vectors), kind="stable")[:, :7]
    np.testing.assert_array_equal(index.query(queries, k=7)[1], nearest)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["a", "b"], "holds string, not numbers"),
        ([1.0, None], "must have 1 number in every row"),
        ([[1, 2], [3]], "must have 2 numbers in every row"),
    ],
)
def test_parquet_rows_must_be_full_rows_of_numbers(cells, cause, tmp_path):
    pq.write_table(pa.table({"x": cells}), tmp_path / "rows.parquet")
    with pytest.raises(ValueError, match=cause):
        ParquetRows(tmp_path / "rows.parquet")[0:2]

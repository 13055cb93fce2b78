"""A file to predict loses no row, and gives the values that the same cells gave in training."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from nearkin.tables.write import write_table
from nearkin.workflows.dataset import read_dataset

PEOPLE = {"name": ["Al", "Di", "Ed"], "age": [30, 41, 52], "town": ["Ely", "Rye", "Ely"], "y": [0, 1, 0]}


def first_cells(path, training=PEOPLE):
    return read_dataset(training).schema.read(path).columns[0].to_pylist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,age,town\nAl,30,Ely\nBob,,\n", ["Al", "Bob"]),
        ("name,age,town\nAl,30,Ely\nMary Jane Lee,,\nCy,,\n", ["Al", "Mary Jane Lee", "Cy"]),
        ("name,age,town\n17,30,Ely\nA18,,\n", ["17", "A18"]),
        ("name,age,town\nAl,30,Ely\nBob,,\nSource: us,,\nPage 1,,\n", ["Al", "Bob"]),
        ("name,age,town\nAl,30,Ely\nBob,,\nEnd\n", ["Al", "Bob"]),
        ("name,age,town\nAl,30,Ely\nAll ages are in whole years,,\n", ["Al"]),
        ("age,town,name\n30,Ely,Al\nOur survey,,\n", ["30"]),
        ("name,age,town\nAl,30,Ely\nDi,40,Rye\nTotal,70,\n", ["Al", "Di"]),
        ("Bob,,\nAl,30,Ely\nDi,40,Rye\n", ["Bob", "Al", "Di"]),
        ("Survey: May,,\nBob,,\nAl,30,Ely\nDi,40,Rye\n", ["Bob", "Al", "Di"]),
    ],
)
def test_a_full_row_with_one_value_is_data_unless_it_is_plainly_a_note(text, expected, save):
    assert first_cells(save(text)) == expected


@pytest.mark.parametrize("repeats", [1, 200])
def test_a_gap_in_the_only_column_is_a_row_and_a_blank_line_is_not(repeats, save):
    path = save("x\n" + '1.5\n""\n\n3\n' * repeats)
    assert first_cells(path, {"x": [1.5, 2.5], "y": [0, 1]}) == ["1.5", "", "3"] * repeats


def ours(frame, path):
    write_table(read_dataset(frame).table.to_arrow(), path)


def by_pandas(frame, path):
    frame.to_csv(path, index=False)


@pytest.mark.parametrize("write", [ours, by_pandas])
@pytest.mark.parametrize(
    "cells",
    [
        [timedelta(hours=26), timedelta(seconds=1.25), timedelta(hours=-1), timedelta(days=400), None],
        [timedelta(days=1), timedelta(days=-3), timedelta(0)],
        pd.to_timedelta([1500, 10**15, -7], "ns"),
        [datetime(2024, 2, 29, 23, 59, 1, 500, UTC), datetime(1950, 1, 1, tzinfo=UTC)],
        pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Asia/Kolkata"),
        [time(0, 5), time(23, 4, 5, 600)],
        [Decimal("1.10"), Decimal("-2.25")],
        [True, False, None],
        ["@home", "=equal", "-less", "work"],
        pd.Categorical([1.0, 2.5]),
        pd.period_range("2020", periods=2, freq="Q"),
        pd.interval_range(0, 2),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_a_frame_saved_as_text_reads_as_the_frame_did(cells, write, tmp_path):
    frame = pd.concat([pd.DataFrame({"x": cells, "y": "a"})] * 3)
    dataset = read_dataset(frame)
    write(frame, tmp_path / "new.csv")
    again = dataset.schema.encode(dataset.schema.read(tmp_path / "new.csv"))
    np.testing.assert_allclose(again.numbers, dataset.features.numbers, rtol=1e-14, atol=1e-15)
    np.testing.assert_array_equal(again.categories, dataset.features.categories)

"""What each column is taken to hold, and the values that it gives."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from nearkin.tables.columns import Kind
from nearkin.workflows.dataset import read_dataset

COUNT = 60
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(20, 3, COUNT).round(2).tolist()


def read(cells, name="x", **options):
    cells = [cells[i % len(cells)] for i in range(COUNT)]
    return read_dataset({name: cells, "other": NOISE[::-1], "y": ["a", "b"] * (COUNT // 2)}, **options)


def numbers(cells, **options):
    return read(cells, **options).features.numbers[: len(cells), 0]


def target(cells, **options):
    return read_dataset({"x": RANDOM.normal(size=len(cells)), "y": cells}, **options)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["1.5", "2"], Kind.NUMBER),
        ("x", [7], Kind.NUMBER),
        ("x", ["Yes", "no", ""], Kind.BOOLEAN),
        ("x", [True, False], Kind.BOOLEAN),
        ("x", ["2024-01-31", "2023-12-01"], Kind.DATE),
        ("x", ["red", "green"], Kind.CATEGORY),
        ("doors", ["2", "3", "4", "5+"], Kind.CATEGORY),
        ("version", ["1.2.10", "1.3.11"], Kind.CATEGORY),
        ("x", ["90210", "02139", "10001"], Kind.CATEGORY),
        ("Zip Code", [90210, 10001], Kind.CATEGORY),
        ("hour", ["0930", "1415"], Kind.NUMBER),
        ("place", ["1st", "2nd", "4th", "5th", "6th"], Kind.CATEGORY),
        ("x", ["5 kg", "7 lb"], Kind.CATEGORY),
        ("x", [[1, 2], [3]], Kind.NESTED),
        ("x", ["", "NA"], Kind.EMPTY),
        ("x", [f"AB-{7 * i}" for i in range(COUNT)], Kind.IDENTIFIER),
        ("x", list(range(1, COUNT + 1)), Kind.IDENTIFIER),
        ("customer_id", [997 * i % 1009 for i in range(COUNT)], Kind.IDENTIFIER),
        ("Sample Number", list(range(1, 21)), Kind.IDENTIFIER),
        ("CustomerNumber", [997 * i % 1009 for i in range(COUNT)], Kind.IDENTIFIER),
        ("floor number", [3, 1, 4, 2], Kind.NUMBER),
        ("store_id", [11, 25, 31], Kind.CATEGORY),
        ("year", list(range(1950, 1950 + COUNT)), Kind.NUMBER),
        ("amount_paid", [997 * i % 1009 for i in range(COUNT)], Kind.NUMBER),
        ("custid", [7 * i % COUNT for i in range(COUNT)], Kind.IDENTIFIER),
        ("x", [f"came back {i} days late with a dent" for i in range(COUNT)], Kind.TEXT),
    ],
)
def test_kinds(name, cells, kind):
    assert read(cells, name).schema.columns[0].kind == kind


@pytest.mark.parametrize(("repeats", "kind"), [(1, Kind.IDENTIFIER), (3, Kind.CATEGORY)])
def test_a_long_column_is_an_identifier_only_if_its_values_do_not_repeat(repeats, kind):
    rows = np.arange(12_000)
    dataset = read_dataset({"code": [f"c{row // repeats}" for row in rows], "x": rows % 7, "y": rows % 2})
    assert dataset.schema.columns[0].kind == kind


@pytest.mark.parametrize(
    ("option", "kind"),
    [("numeric", Kind.NUMBER), ("categorical", Kind.CATEGORY), ("ignore", Kind.IGNORED)],
)
def test_options_overrule_the_kind(option, kind):
    assert read(list(range(COUNT)), "Row ID", **{option: "row id"}).schema.columns[0].kind == kind


def test_the_summary_names_every_column():
    assert read([f"AB-{i}" for i in range(COUNT)], "code").schema.summary().splitlines() == [
        "Target: 'y' (classification, 2 classes)",
        "Numbers: 'other'",
        "Set aside as identifiers: 'code'",
    ]


def test_missing_values_are_counted(caplog):
    read(["1.5", "NA", "2"])
    assert "Missing values: 20 in 'x'" in caplog.text


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(ValueError, match=r"no column 'othr'\. Did you mean 'other'"):
        read([1, 2], ignore="othr")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "+.5", "-2."], [1000, 0.5, -2]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "0,125"], [1234.5, 1234, 0.125]),
        (["(12)", "12-", "−3", "$-4", "5 €"], [-12, -12, -3, -4, 5]),
        (["45%", "2.5 %"], [0.45, 0.025]),
        (["12 kg", "1,5kg", "-3 kg"], [12, 1.5, -3]),
        (["21.5 °C", "19 °C"], [21.5, 19]),
    ],
)
def test_numbers(cells, values):
    assert numbers(cells).tolist() == values


def test_new_rows_may_leave_out_the_unit_but_not_change_it():
    training = read(["12 kg", "15 kg"])
    new = {"x": ["3", "4 kg"], "other": [1, 2], "y": ["a", "b"]}
    assert training.read_test(new).features.numbers[:, 0].tolist() == [3, 4]
    with pytest.raises(ValueError, match="'3 lb' is not a number"):
        training.read_test(new | {"x": ["3 lb", "4 lb"]})


def test_a_comma_that_could_mean_either_is_not_guessed():
    with pytest.raises(ValueError, match=r"row 2, column 'x': the comma in '1,234'.*--decimal"):
        read(["7", "1,234"])
    assert numbers(["7", "1,234"], decimal="comma").tolist() == [7, 1.234]
    assert numbers(["7", "1,234"], decimal="point").tolist() == [7, 1234]


def test_a_stray_word_is_reported_and_the_column_stays_numeric(caplog):
    np.testing.assert_array_equal(
        numbers([*NOISE[:9], "ca. 5", *NOISE[10:]]), [*NOISE[:9], np.nan, *NOISE[10:]]
    )
    assert "row 10, column 'x': 'ca. 5' is not a number. It is treated as missing." in caplog.text


def test_infinity_is_refused_unless_it_is_named_as_missing():
    with pytest.raises(ValueError, match="row 2, column 'x': 'inf' is too large"):
        read(["1", "inf"])
    np.testing.assert_array_equal(numbers(["1", "inf"], missing="inf"), [1, np.nan])


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_dates_become_days(pattern):
    written = [(datetime(2023, 12, 25) + timedelta(hours=101 * i)).strftime(pattern) for i in range(20)]
    days = [(datetime.strptime(each, pattern) - datetime(1970, 1, 1)) / timedelta(days=1) for each in written]
    np.testing.assert_allclose(numbers(written), days, rtol=0, atol=1e-9)


def test_a_date_that_could_mean_either_is_not_guessed():
    with pytest.raises(ValueError, match=r"row 1, column 'x': '01/02/1970'.*--dates"):
        read(["01/02/1970"])
    assert numbers(["01/02/1970"], dates="day-first").tolist() == [31]
    assert numbers(["01/02/1970"], dates="month-first").tolist() == [1]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["DE", "NA", "FR", ""], ("DE", "FR", "NA")),
        (["EMEA", "NA", "APAC"], ("APAC", "EMEA", "NA")),
        (["male", "NA", "female", "?"], ("female", "male")),
        (["None", "Mild", "Severe"], ("Mild", "None", "Severe")),
        (["+", "-"], ("+", "-")),
        (["men's", "men's", "men’s", "5-9", "5-9", "5–9"], ("5-9", "men's")),
        (["a", "A"], ("A", "a")),
        (["Red", "Red", " red ", "blue"], ("Red", "blue")),
    ],
)
def test_labels(cells, levels):
    assert read(cells).schema.columns[0].levels == levels


def test_labels_that_differ_by_a_full_stop_are_pointed_out(caplog):
    target([">50K", "<=50K", ">50K."] * 5)
    assert "both '>50K' and '>50K.'" in caplog.text


def test_further_markers_match_however_the_number_is_spelled():
    np.testing.assert_array_equal(numbers(["3", "-5,0", "-5", "n.m."], missing="-5,n.m."), [3, *[np.nan] * 3])


@pytest.mark.parametrize("share", [0.05, 0.9])
@pytest.mark.parametrize("stand_in", [-200, -999, 9999, 2147483647, -3.4028235e38])
def test_a_plain_stand_in_is_missing_and_announced(stand_in, share, caplog):
    marked = np.arange(COUNT) < share * COUNT
    cells = np.where(marked, stand_in, NOISE).tolist()
    assert np.isnan(numbers(cells)).tolist() == marked.tolist()
    assert f"{stand_in} lies far outside the other values" in caplog.text
    assert numbers(cells, numeric="x").tolist() == cells


@pytest.mark.parametrize("codes", [[-999, -888], [97, 98, 99], [-999, 999]])
def test_several_stand_ins_in_one_column_do_not_hide_each_other(codes):
    np.testing.assert_array_equal(numbers([1, 3, 5, *codes]), [1, 3, 5, *[np.nan] * len(codes)])


@pytest.mark.parametrize("value", [0, -1])
def test_any_repeated_value_far_from_the_rest_is_announced(value, caplog):
    cells = [value, 1990, 2005, 2020]
    assert numbers(cells).tolist() == cells
    assert f"pass --missing={value}." in caplog.text


def test_the_levels_of_an_experiment_are_measurements():
    levels = {"a": [-100, 0, 100] * 9, "b": [0, 100, -100] * 9, "y": list("pqr") * 9}
    assert not np.isnan(read_dataset(levels).features.numbers).any()


def test_a_round_number_among_others_like_it_is_a_measurement(caplog):
    cells = [-200, -200, -200, -150, -20, 90, 400]
    assert numbers(cells).tolist() == cells
    assert "-200" not in caplog.text


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["a", "b", "c"] * 10, "classification"),
        ([0.0, 1.0] * 10, "classification"),
        ([3, 4, 5, 6, 7, 8] * 10, "classification"),
        (list(range(100)) * 6, "classification"),
        (NOISE, "regression"),
        ([120, 135, 98, 240, 310], "regression"),
    ],
)
def test_the_task_is_inferred(cells, task):
    assert target(cells).task == task


def test_the_task_can_be_named():
    assert target([3, 4, 5] * 5, task="regression").target.tolist() == [3, 4, 5] * 5
    assert target([1.5, 2.5, 3.5], task="classification").classes.tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["10", "9", "9.0"], [9, 10]),
        (["007", "008"], ["007", "008"]),
        (["Yes", "No"], ["No", "Yes"]),
        ([True, False], [False, True]),
    ],
)
def test_classes_keep_their_spelling_and_type(cells, classes):
    assert repr(target(cells * 5).classes.tolist()) == repr(classes)


def test_rows_with_no_target_are_counted(caplog):
    assert len(target(["a", "b", "", "a", "NA"])) == 3
    assert "left out 2 rows with no 'y', the first on row 3" in caplog.text


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([f"note {i}" for i in range(50)], "looks like names or notes"),
        ([f"2024-01-{i + 1:02}" for i in range(5)], "holds dates"),
        (["", "NA"], "no values in the target column"),
    ],
)
def test_an_unlikely_target_is_refused(cells, cause):
    with pytest.raises(ValueError, match=cause):
        target(cells)


def test_test_labels_that_match_no_training_label_show_both_spellings():
    training = target(["<=50K", ">50K"] * 5)
    with pytest.raises(ValueError, match=r"'>50K\.' match no training label\. Training has '>50K'"):
        training.read_test({"x": [1.0], "y": [">50K."]})
    assert training.read_test({"X": [1.0], "Y": [">50k"]}).target.tolist() == [1]

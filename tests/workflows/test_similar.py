from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import nearkin

IRIS = Path(__file__).parents[2] / "examples" / "iris.csv"

HOUSES = {
    "name": ["Rose Cottage", "Twin", "Old Mill", "The Old Mill House", "Bréhat", "Twin", "ROSE cottage"],
    "rooms": [3, 3, 8, 9, 4, 5, 20],
    "area": [80.0, 80.0, 210.0, 260.0, 85.0, 300.0, 900.0],
}


def column(result, name):
    return result.to_table()[name].to_pylist()


@pytest.mark.parametrize(("metric", "scipy_name"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_neighbours_and_their_parts_match_standard_scores(metric, scipy_name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)) * [1, 50, 0.01], columns=list("abc"))
    points = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()
    distances = cdist(points[[6]], points, scipy_name)[0]
    expected = np.argsort(distances)[1:6]
    result = nearkin.similar(frame, to=7, k=5, metric=metric)
    assert column(result, "row") == (expected + 1).tolist()
    assert column(result, "b") == frame.b[expected].tolist()
    np.testing.assert_allclose(column(result, "distance"), distances[expected])
    gaps = np.abs(points[expected] - points[6]) ** (2 if metric == "euclidean" else 1)
    far = [list(each["far_in"].values()) for each in result.to_json()["neighbours"]]
    np.testing.assert_allclose(far, gaps / gaps.sum(axis=1, keepdims=True))


def test_a_shared_rare_trait_brings_a_row_near_and_a_trait_that_all_share_does_not():
    frame = {"same": [1.5] * 40, "rare": [9.5, 9.5] + [0.5] * 38, "size": np.linspace(0, 1, 40) ** 2}
    [first] = nearkin.similar(frame, to=1, k=1).to_json()["neighbours"]
    assert max(first["near_in"], key=first["near_in"].get) == "rare"
    assert first["near_in"]["same"] == 0
    assert first["far_in"] == {"same": 0, "rare": 0, "size": 1}


def test_the_row_is_left_out_but_its_copy_is_not():
    assert column(nearkin.similar(HOUSES, "Rose Cottage", id="name", k=2), "row") == [2, 5]
    later = nearkin.similar(HOUSES, "row 2", id="name")
    assert column(later, "row") == [1, 5, 6, 3, 4, 7]
    assert later.distances[0] == 0


@pytest.mark.parametrize(("typed", "row"), [("ROSE cottage", 7), (" old mill ", 3), ("BRE\u0301HAT", 5)])
def test_a_name_is_found_exactly_or_else_whatever_its_case(typed, row):
    assert nearkin.similar(HOUSES, typed, id="name").query.lines[0] == row


def test_a_numeric_id_is_an_id_and_not_a_place():
    table = {"id": ["3.0", "1.0", "", "2.0"], "x": [1.5, 2.5, 3.5, 9.5]}
    assert nearkin.similar(table, 3, id="id").query.lines[0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "Mill"}, "Did you mean 'Old Mill', 'The Old Mill House'"),
        ({"to": "Brehta"}, "Did you mean 'Bréhat'"),
        ({"to": "zzz"}, "It has 'Rose Cottage'"),
        ({"to": ""}, "no row whose 'name' is ''"),
        ({"to": "Twin"}, "2 rows .* 'row 2' or 'row 6'"),
        ({"to": "row 8"}, "no data on row 8"),
        ({}, "--to"),
        ({"to": "Bréhat", "k": 0}, "k must be"),
        ({"values": {"roms": 3}}, "Did you mean 'rooms'"),
        ({"values": {"name": "Twin"}}, "at least one of 'rooms', 'area'"),
        ({"values": {"rooms": [3, 4]}}, "one row"),
        ({"values": {"rooms": "many"}}, "not a number"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        nearkin.similar(HOUSES, id="name", **options)


def test_an_option_that_would_do_nothing_is_refused():
    with pytest.raises(TypeError, match="column_weights"):
        nearkin.similar(HOUSES, to=1, column_weights="learn")


def test_a_typed_row_is_compared_on_the_columns_that_it_gives():
    assert column(nearkin.similar(HOUSES, values={"Rooms": 5}, id="name", k=1), "area") == [300]
    assert column(nearkin.similar(HOUSES, values=[5, 90], id="name", k=1), "area") == [85]
    without_label = nearkin.similar(IRIS, values=[4.9, 3.0, 1.4, 0.2], k=1)
    assert (column(without_label, "line"), column(without_label, "distance")) == ([3], [0])


def test_arrays_are_not_scaled_and_only_telling_columns_are_printed():
    points = np.zeros((4, 30))
    points[:, 25], points[3, 0] = [0, 3, 7, 20], 0.001
    result = nearkin.similar(points, to=1, k=2)
    assert result.distances.tolist() == [3, 7]
    assert "x26" in str(result).splitlines()[2]
    assert "8 most telling of 30" in str(result)


def test_a_column_named_like_an_answer_is_kept():
    table = nearkin.similar(
        {"distance": [1.5, 2.5, 7.5], "row": [0.5, 0.5, 0.5]}, to=1, scale="none"
    ).to_table()
    assert (table["distance"].to_pylist(), table["distance_2"].to_pylist()) == ([1, 6], [2.5, 7.5])


def test_namibia_can_be_named():
    lands = {"code": ["US", "NA", "BW"], "people": [330, 3, 2.5]}
    assert column(nearkin.similar(lands, to="NA", id="code"), "code") == ["BW", "US"]

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearkin

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


def test_a_vote_worked_out_by_hand():
    pets = {
        "pet": ["Rex", "Tom", "Bo", "Kit"],
        "kg": [30.0, 4.0, 9.0, 3.0],
        "kind": ["dog", "cat", "dog", "cat"],
    }
    explanation = nearkin.fit(pets, id="pet", k=3, scale="none").explain({"kg": 5})
    assert explanation.prediction == "cat"
    assert explanation.probabilities == pytest.approx({"cat": 6 / 7, "dog": 1 / 7})
    table = explanation.to_table().to_pydict()
    assert (table["pet"], table["kg"], table["distance"]) == (["Tom", "Kit", "Bo"], [4, 3, 9], [1, 2, 4])
    assert table["share"] == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert "cat, with 85.7% of the vote of 3 neighbours (dog 14.3%)" in str(explanation)


@pytest.mark.parametrize("ties", ["first", "nearest"])
def test_a_tied_vote_names_the_same_winner_as_predict(ties):
    model = nearkin.fit({"x": [0.5, 4.5], "y": ["a", "b"]}, k=2, weights="uniform", ties=ties)
    assert model.explain([3]).prediction == model.predict([3])[0] == {"first": "a", "nearest": "b"}[ties]


@pytest.mark.parametrize("column_weights", ["equal", "learn"])
def test_a_saved_regression_is_the_sum_of_its_neighbours_lines(tmp_path, column_weights):
    nearkin.fit(PENGUINS, "body_mass_g", k=7, column_weights=column_weights).save(tmp_path / "model")
    model, frame = nearkin.load(tmp_path / "model"), pd.read_csv(PENGUINS)
    new = frame.iloc[[0, 200]].assign(bill_length_mm=44.4)
    explanation = model.explain(new, row=2)
    neighbours = explanation.to_json()["neighbours"]
    masses = frame.body_mass_g[[each["line"] - 2 for each in neighbours]]
    assert masses.tolist() == [float(each["values"]["body_mass_g"]) for each in neighbours]
    assert masses @ np.array([each["share"] for each in neighbours]) == pytest.approx(explanation.prediction)
    assert explanation.prediction == model.predict(new)[1]
    assert [sum(each["far_in"].values()) for each in neighbours] == pytest.approx([1] * 7)


def test_a_row_in_a_later_block_is_found(monkeypatch):
    model = nearkin.fit(PENGUINS, "species", k=3, column_weights="equal")
    monkeypatch.setattr("nearkin.learn.voter._BLOCK_CELLS", 500)
    explanation = model.explain(PENGUINS, row=300)
    assert explanation.name == "line 301"
    assert (explanation.neighbours.lines[0], explanation.shares.tolist()) == (301, [1, 0, 0])
    for row, message in [(0, "from 1 up"), (345, "has 344 rows")]:
        with pytest.raises(ValueError, match=message):
            model.explain(PENGUINS, row=row)


def test_a_far_row_is_called_a_guess(caplog):
    model = nearkin.fit({"x": np.linspace(0, 1, 30), "y": np.linspace(0, 3, 30)}, k=2)
    assert not model.explain([0.5]).far
    assert model.explain([500]).far
    assert caplog.text.count("guess") == 1

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import nearkin


@pytest.fixture
def planted():
    """Two clouds, with a wrong label, a conflicting copy, an outlier, and a row with no label before them."""
    points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [12, 12]], 60, axis=0)
    frame = pd.DataFrame({"key": [f"K{n}" for n in range(1, 121)], "a": points[:, 0], "b": points[:, 1]})
    frame["kind"] = np.repeat(["low", "high"], 60)
    frame.loc[0, "kind"], frame.loc[9, "kind"], frame.loc[99, "b"] = None, "high", 90
    frame.loc[79, ["a", "b", "kind"]] = [frame.a[69], frame.b[69], "low"]
    return frame


def test_each_planted_fault_is_found_at_its_own_row(planted):
    result = nearkin.audit(planted)
    found = json.loads(json.dumps(result.to_json()))
    contradicted = {
        (each["row"], each["id"], each["label"], each["suggested"]) for each in found["contradicted"]
    }
    assert contradicted == {(10, "K10", "high", "low"), (80, "K80", "low", "high")}
    assert [[each["row"] for each in group] for group in found["conflicting_copies"]] == [[70, 80]]
    assert [each["row"] for each in found["outliers"]] == [100]
    assert "high (row 70), low (row 80)" in str(result)
    assert "b = 90" in str(result)
    table = result.to_table().to_pydict()
    assert table["finding"] == ["contradicted"] * 2 + ["conflicting copy"] * 2 + ["outlier"]
    assert (table["key"][2:], table["copy_of"][2:]) == (["K70", "K80", "K100"], [70, 70, None])


def test_top_shortens_the_text_and_nothing_else(planted):
    result = nearkin.audit(planted, top=1)
    assert "neighbours: 2, the first 1 shown" in str(result)
    assert len(result.to_json()["contradicted"]) == 2


def test_a_small_clean_table_has_no_findings():
    result = nearkin.audit({"x": [1.5, 2.5, 3.5, 21.5, 22.5, 23.5], "y": list("aaabbb")})
    assert str(result).count("none") == 3
    assert result.to_table().num_rows == 0


def test_a_wrong_label_is_found_in_a_table_with_fewer_rows_than_k():
    result = nearkin.audit(
        {"x": [1.5, 2.5, 3.5, 4.5, 5.5, 21.5, 22.5, 23.5, 24.5, 25.5], "y": list("aabaabbbbb")}
    )
    assert [(each["row"], each["suggested"]) for each in result.to_json()["contradicted"]] == [(3, "a")]


def test_a_slipped_decimal_point_gets_its_neighbours_value():
    x = np.linspace(1, 10, 100)
    [found] = nearkin.audit({"x": x, "y": np.where(np.arange(100) == 50, 30, 3) * x}).to_json()[
        "contradicted"
    ]
    assert found["row"] == 51
    assert found["suggested"] == pytest.approx(3 * x[50], rel=0.02)


def test_changed_digits_fill_the_top_places():
    images, truth = (part[:800] for part in load_digits(return_X_y=True))
    random, labels = np.random.default_rng(0), truth.copy()
    changed = random.choice(800, 40, replace=False)
    labels[changed] = (truth[changed] + random.integers(1, 10, 40)) % 10
    top = nearkin.audit(pd.DataFrame(images).assign(digit=labels)).to_table()[:40]
    rows = top["row"].to_numpy() - 1
    assert np.isin(rows, changed).mean() >= 0.9
    assert np.mean(top["suggested"].to_numpy() == truth[rows]) >= 0.85


def test_one_row_is_refused():
    with pytest.raises(ValueError, match="one row"):
        nearkin.audit({"x": [1.5], "y": [2.5]}, task="regression")

"""Fitting, predicting, saving and loading from Python."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import neighbors, preprocessing
from sklearn.pipeline import make_pipeline

import nearkin
from nearkin.store import write_archive
from nearkin.tables import delimited

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
SCALERS = {
    "standard": preprocessing.StandardScaler(),
    "minmax": preprocessing.MinMaxScaler(),
    "robust": preprocessing.RobustScaler(),
    "none": preprocessing.FunctionTransformer(),
}


@pytest.fixture(scope="module")
def penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture(scope="module")
def model():
    return nearkin.fit(PENGUINS, "species", k=5, column_weights="equal")


@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_predictions_equal_a_scikit_learn_pipelines(task, scale):
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(260, 3)) * [1, 30, 0.1], columns=list("abc")).assign(
        constant=7.0
    )
    signal = inputs["a"] + inputs["b"] / 30
    target = signal if task == "regression" else pd.Series(np.where(signal > 0, "high", "low"))
    kind = neighbors.KNeighborsRegressor if task == "regression" else neighbors.KNeighborsClassifier
    oracle = make_pipeline(SCALERS[scale], kind(7, weights="distance")).fit(inputs[:200], target[:200])
    model = nearkin.fit(inputs.assign(y=target)[:200], k=7, scale=scale, column_weights="equal")
    if task == "regression":
        np.testing.assert_allclose(model.predict(inputs[200:]), oracle.predict(inputs[200:]))
    else:
        np.testing.assert_allclose(model.predict_proba(inputs[200:]), oracle.predict_proba(inputs[200:]))
        assert model.predict(inputs[200:]).tolist() == oracle.predict(inputs[200:]).tolist()


def test_new_rows_give_the_same_answers_in_every_form(model, penguins, tmp_path):
    new = penguins.drop(columns="species").assign(body_mass_g=penguins["body_mass_g"] + 120)
    new.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    new.to_csv(tmp_path / "bare.csv", index=False, header=False)
    new.to_excel(tmp_path / "new.xlsx")
    new.to_parquet(tmp_path / "new.parquet")
    expected = model.predict_proba(new)
    rearranged = new.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace("_", " ")).assign(extra=1)
    for form in [*tmp_path.iterdir(), rearranged, pl.from_pandas(new), new.to_dict("records")]:
        np.testing.assert_array_equal(model.predict_proba(form), expected)
    for row in (0, 3, 200):
        for form in [new[row : row + 1], new.iloc[row], new.iloc[row].to_dict(), new.iloc[row].tolist()]:
            np.testing.assert_array_equal(model.predict_proba(form), expected[row : row + 1])


def test_a_missing_column_is_named(model, penguins):
    with pytest.raises(ValueError, match=r"lacks the column 'island'.*Is 'islnd' meant to be 'island'"):
        model.predict(penguins.rename(columns={"island": "islnd"}))


def test_an_unseen_label_counts_as_missing_and_is_reported(model, penguins, caplog):
    unseen, empty = (model.predict_proba(penguins.assign(island=island)) for island in ("Mars", None))
    np.testing.assert_array_equal(unseen, empty)
    assert (
        "'Mars' is not a label seen in training. It is treated as missing, along with 343 more" in caplog.text
    )


def test_words_in_place_of_a_column_of_numbers_are_refused(model, penguins):
    with pytest.raises(ValueError, match="column 'year': 'Torgersen' is not a number"):
        model.predict(penguins.assign(year=penguins["island"]))


def test_rows_in_the_wrong_unit_are_marked_and_counted(model, penguins, caplog):
    new = penguins.dropna()[::10].reset_index(drop=True)
    new.loc[20:, ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]] /= 10
    assert model.predict_table(new)["far_from_training"].to_pylist() == [False] * 20 + [True] * 14
    assert "Far outside the training data: 14 of 34 rows, the first on row 21" in caplog.text


def test_what_training_showed_about_a_file_carries_over_to_one_row():
    dates, sizes = ["25/12/2023", "01/02/2024", "02/01/2024"], ["1,5", "-7", "2,25"]
    model = nearkin.fit({"day": dates, "size": sizes, "y": list("abc")}, k=1, missing=-7)
    features = model.schema.encode(model.schema.read({"day": "01/02/1970", "size": ["1,234"]}))
    assert features.numbers.tolist() == [[31, 1.234]]
    assert np.isnan(model.schema.encode(model.schema.read({"day": "", "size": "-7"})).numbers).all()


def test_a_long_file_is_answered_in_order_whatever_its_blocks(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    model = nearkin.fit({"x": [0.5, 1.5, 2.5], "rare": [0.5] * 3, "y": list("abc")}, k=1)
    rare = dict.fromkeys(range(9), 0.5) | {1500: "oops"}
    lines = [f"{i:04},{i % 3 + 0.5},{rare.get(i, '')}" for i in range(2000)]
    (tmp_path / "new.csv").write_text("\n".join(["id,x,rare", *lines]))
    answers = model.predict_table(tmp_path / "new.csv")
    assert answers["id"].to_pylist() == [f"{i:04}" for i in range(2000)]
    assert answers["prediction"].to_pylist() == ["abc"[i % 3] for i in range(2000)]
    assert "line 1502, column 'rare': 'oops' is not a number" in caplog.text


def test_thousands_of_levels_take_little_memory():
    random = np.random.default_rng(0)
    shops = random.integers(0, 3000, 9000)
    table = {"shop": [f"s{shop}" for shop in shops], "x": random.normal(size=9000), "y": shops % 2}
    tracemalloc.start()
    try:
        model = nearkin.fit(table, k=1, column_weights="equal")
        data = model.learner.index.data
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "Categories: 'shop'" in model.summary()
    assert peak < len(data) * 3000 * 8 / 4  # a quarter of what one column for each level would take


@pytest.mark.parametrize("kind", [pd.DataFrame, np.asarray])
def test_a_model_does_not_change_with_the_table_it_was_given(kind):
    table = kind(np.array([[0.5, 0], [1.5, 1], [2.5, 0]]))
    model = nearkin.fit(table, k=1)
    getattr(table, "iloc", table)[:, 0] = 9.0
    assert model.predict([[1.4]]).tolist() == [1]
    assert model.rows.cell(1, model.rows.names[0]) == 1.5


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_a_saved_model_predicts_the_same(target, penguins, tmp_path):
    model = nearkin.fit(penguins[::2], target, column_weights="learn")
    model.save(tmp_path / "model")
    loaded = nearkin.load(tmp_path / "model")
    assert loaded.predict_table(penguins[1::2], 0.9) == model.predict_table(penguins[1::2], 0.9)
    assert (loaded.summary(), loaded.rows.to_arrow()) == (model.summary(), model.rows.to_arrow())


def test_a_saved_model_holds_neither_ignored_columns_nor_its_folder(penguins, tmp_path):
    (tmp_path / "private-folder").mkdir()
    penguins.assign(note="top secret").to_csv(
        source := tmp_path / "private-folder" / "table.csv", index=False
    )
    nearkin.fit(source, "species", ignore="note", k=3, column_weights="equal").save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert (b"Torgersen" in content, b"top secret" in content, b"private-folder" in content) == (
        True,
        False,
        False,
    )


def test_a_sound_container_with_no_model_in_it_is_refused(tmp_path):
    write_archive(tmp_path / "model", "model", {}, {})
    with pytest.raises(ValueError, match="do not make a model"):
        nearkin.load(tmp_path / "model")


def test_slips_in_a_call_are_named(model, penguins):
    with pytest.raises(TypeError, match="Unknown option 'neighbours'"):
        nearkin.fit(penguins, neighbours=3)
    with pytest.raises(ValueError, match="values belong in the table"):
        nearkin.fit(penguins, penguins["species"])
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_table(penguins, confidence=90)


def test_pandas_own_types_survive_saving(penguins, tmp_path):
    table = penguins.assign(
        size=pd.cut(penguins["body_mass_g"], [0, 4000, 9000]),
        season=pd.to_datetime(penguins["year"].astype(str)).dt.to_period("M"),
    )
    nearkin.fit(table, "species", k=5, column_weights="equal").save(tmp_path / "model")
    (row,) = nearkin.load(tmp_path / "model").predict_table(table[:1]).to_pylist()
    assert (row["size"], row["season"], row["prediction"]) == ("(0, 4000]", "2007-01", "Adelie")


def test_a_fitted_model_can_be_sent_to_another_process(penguins):
    model = nearkin.fit(penguins, "body_mass_g")
    assert pickle.loads(pickle.dumps(model)).predict_table(penguins, 0.9) == model.predict_table(
        penguins, 0.9
    )


def test_an_unknown_option_is_named(model, penguins):
    with pytest.raises(TypeError, match="Unknown option 'colour'"):
        model.predict(penguins, colour="red")


def test_a_pair_of_arrays_is_inputs_and_target(penguins):
    model = nearkin.fit((np.array([[0.0, 1], [5, 5], [9, 9]]), ["a", "b", "c"]), k=1)
    assert model.predict([[8, 8], [1, 1]]).tolist() == ["c", "a"]
    with pytest.raises(ValueError, match="one table, with the target as one of its columns"):
        nearkin.fit((penguins, penguins.species))


def test_a_ready_split_of_two_widths_is_refused(tmp_path):
    np.savez(
        tmp_path / "split.npz", X_train=np.eye(6), y_train=np.ones(6), X_test=np.eye(2), y_test=np.ones(2)
    )
    with pytest.raises(ValueError, match="X_test has 2 columns, but the training rows have 6"):
        nearkin.evaluate(tmp_path / "split.npz")

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearkin
from nearkin import report
from nearkin.report.plane import flatten, principal_directions, single_column_strengths


@pytest.fixture
def ax():
    return Figure().subplots()


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts).split())


def test_the_curve_holds_the_scores_and_marks_the_best_k(evaluated, ax):
    result = evaluated(["a", "b"])
    curve, _, mark = report.plot_scores(result, ax).lines
    assert dict(zip(*curve.get_data(), strict=True)) == result.by_k
    assert mark.get_xydata().tolist() == [[result.best_k, max(result.by_k.values())]]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() < min(result.by_k.values())


def test_the_confusion_matrix_has_a_row_for_each_actual_class(evaluated, ax):
    result = evaluated(["a", "b", "c"])
    report.plot_confusion(result, ax)
    np.testing.assert_allclose(ax.images[0].get_array(), result.confusion / result.confusion.sum(1)[:, None])
    with pytest.raises(ValueError, match="plot_confusion"):
        report.plot_predictions(result, ax)


def test_predictions_are_drawn_against_actual_numbers(evaluated, ax):
    result = evaluated()
    actual, predicted = report.plot_predictions(result, ax).collections[0].get_offsets().T
    assert 1 - np.mean((actual - predicted) ** 2) / actual.var() == pytest.approx(result.score, abs=0.01)
    assert sorted(actual) == (np.arange(200) * 1.5).tolist()


@pytest.mark.parametrize("labels", [None, ["a", "b"]])
def test_only_the_telling_column_looks_important(evaluated, labels, ax):
    result = evaluated(labels)
    first, *others = report.plot_importance(result, ax).patches
    assert ax.get_yticklabels()[0].get_text() == "x"
    assert first.get_width() > 0.4 > 0.08 > max(bar.get_width() for bar in others)


def test_learned_shares_stand_beside_what_each_column_says_alone(ax):
    x, y, z = np.random.default_rng(0).normal(size=(3, 400))
    table = {"x": x, "y": y, "z": z, "same sign": x * y > 0}
    result = nearkin.evaluate(table, k=5, test_size=0.3, column_weights="learn")
    learned, alone = report.plot_importance(result, ax).containers
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert learned.datavalues.tolist() == [result.importance[name] for name in names]
    assert alone.datavalues.max() < 0.05


def test_copies_share_one_label_and_the_key_names_each(ax):
    table = {"name": ["me", "$a$", "b", "c"], "x": [0.5, 1.5, 1.5, 4.5], "y": [0.5, 1.5, 1.5, 0.5]}
    report.plot_neighbours(nearkin.similar(table, "me", id="name"), ax)
    assert words(ax) == r"1, 2 3 1: \$a\$ 2: b 3: c"


def test_a_column_of_rare_levels_explains_nothing_by_chance():
    random = np.random.default_rng(0)
    table = {"level": random.integers(0, 150, 400), "y": random.normal(size=400)}
    result = nearkin.evaluate(table, categorical="level", k=3, column_weights="equal")
    assert single_column_strengths(result.dataset)["level"] < 0.1


@pytest.mark.parametrize("k", [1, 25])
def test_each_pixel_has_the_colour_of_the_class_that_scikit_learn_predicts(evaluated, ax, k):
    result = evaluated(["a", "b"], names=("x", "y"))
    [image] = report.plot_regions(result, ax, k=k).images
    pixels, (left, right, bottom, top) = image.get_array(), image.get_extent()
    steps = (np.arange(len(pixels)) + 0.5) / len(pixels)
    grid = np.dstack(np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom)))
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(k, weights="distance"))
    expected = model.fit(result.dataset.features.numbers, result.dataset.target).predict(grid.reshape(-1, 2))
    is_orange = pixels[..., 0] > pixels[..., 2]
    assert image.origin == "lower"
    assert is_orange.ravel().tolist() == (expected == 1).tolist()


def test_a_wide_table_says_what_its_picture_leaves_out(evaluated):
    plane = flatten(evaluated(["a", "b"], names=tuple("vwxyz"), rows=1200))
    assert plane.voter.features.names[0] == "v"
    assert "leaves out the other 3. It uses 1,000 of the 1,200 rows" in plane.note


def test_principal_directions_match_scikit_learn():
    points = np.random.default_rng(0).normal(size=(100, 12)) * 0.6 ** np.arange(12)
    flat, kept = principal_directions(points)
    expected = PCA(2).fit(points)
    np.testing.assert_allclose(np.abs(flat), np.abs(expected.transform(points)), atol=1e-6)
    assert kept == pytest.approx(expected.explained_variance_ratio_.sum())


@pytest.mark.parametrize("width", [2, 5])
def test_lines_end_at_the_neighbours(ax, width):
    points = np.random.default_rng(0).normal(size=(90, width))
    table = {f"c{place}": column for place, column in enumerate(points.T)} | {"y": points[:, 0] > 0}
    explanation = nearkin.fit(table, k=4, column_weights="equal").explain([0.1] * width)
    [lines] = (
        each for each in report.plot_neighbours(explanation, ax).collections if type(each) is LineCollection
    )
    starts, ends = np.array(lines.get_segments()).transpose(1, 0, 2)
    if width == 2:
        np.testing.assert_allclose([starts, ends], [np.full((4, 2), 0.1), points[explanation.rows]])
    else:
        np.testing.assert_allclose(np.hypot(*(ends - starts).T), explanation.distances)
        assert "true distance" in words(ax)


def test_labels_are_drawn_as_written_and_no_style_is_left_behind(marked_up, tmp_path):
    before = dict(matplotlib.rcParams)
    report.save_plot(marked_up, tmp_path / "sheet.svg")
    assert dict(matplotlib.rcParams) == before
    ElementTree.parse(tmp_path / "sheet.svg")
    drawing = (tmp_path / "sheet.svg").read_text(encoding="utf-8")
    assert all(
        text in drawing for text in ("$5 to $10", "Crème brûlée", "k = 1", "(best)", "best k = ", "k = 75")
    )
    assert "<script>" not in drawing


AWKWARD = {
    "one column": {"x": np.linspace(0, 1, 12), "y": np.linspace(0, 5, 12) ** 2},
    "only categories": {"c": list("aabbcc") * 2, "y": list("ppqqqp") * 2},
    "gaps and a constant": {"a": [1.5] * 12, "b": [None, 2.5, 3.5] * 4, "y": list("pqq") * 4},
    "all rows alike": {"a": [1.5] * 12, "b": [2.5] * 12, "c": [0.5] * 12, "y": list("pq") * 6},
    "many classes": {"a": np.arange(240) % 80 + 0.5, "y": [f"class {n % 80}" for n in range(240)]},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_are_drawn_inside_the_frame(name):
    table, (left, right) = AWKWARD[name], Figure().subplots(1, 2)
    report.plot_regions(nearkin.evaluate(table, k=2, folds=2, column_weights="equal"), left)
    report.plot_neighbours(nearkin.similar(table, to=1), right)
    for ax in (left, right):
        dots = np.ma.vstack([each.get_offsets() for each in ax.collections]).filled(np.nan)
        assert ax.viewLim.count_contains(dots) == len(dots) >= 11

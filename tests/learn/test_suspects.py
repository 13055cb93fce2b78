import numpy as np
from scipy.spatial.distance import cdist

from nearkin.learn.suspects import conflicting_copies, doubtful_labels, doubtful_values, outliers


def nearest(points, k):
    points = np.asarray(points, dtype=float).reshape(len(points), -1)
    distances = cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, rows, axis=1), rows


def test_changed_labels_come_first_with_their_true_class():
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(4), 60)
    labels = truth.copy()
    changed = [3, 70, 71, 200]
    labels[changed] = [2, 0, 3, 1]
    suspects = doubtful_labels(labels, nearest(rng.normal(size=(240, 2)) + 20 * truth[:, None], 10)[1])
    assert sorted(suspects.rows) == changed
    assert suspects.suggested.tolist() == truth[suspects.rows].tolist()


def test_a_rare_class_that_keeps_together_is_trusted_but_a_lone_spelling_is_not():
    points = [*range(40), 100, 101, 102, 20.5]
    labels = np.array([0] * 40 + [1] * 3 + [2])
    suspects = doubtful_labels(labels, nearest(points, 20)[1])
    assert (suspects.rows.tolist(), suspects.suggested.tolist(), suspects.doubt.tolist()) == ([43], [0], [1])


def test_a_slipped_decimal_point_is_the_only_suspect_value():
    points = np.linspace(1, 10, 200)
    values = 3 * points + np.random.default_rng(0).uniform(-1, 1, 200)
    values[120] *= 10
    suspects = doubtful_values(values, nearest(points, 10)[1])
    assert suspects.rows.tolist() == [120]
    assert abs(suspects.suggested[0] - 3 * points[120]) < 1


def test_a_constant_target_has_no_suspects():
    assert len(doubtful_values(np.ones(30), nearest(range(30), 5)[1]).rows) == 0


def test_outliers_are_ranked_and_a_heap_of_copies_makes_none():
    points = [*[5.0] * 30, *np.linspace(0, 10, 100), 40, -200]
    rows, gaps = outliers(*nearest(points, 10))
    assert rows.tolist() == [131, 130]
    assert gaps[0] > gaps[1] > 3


def test_conflicting_copies_are_grouped():
    copies = np.array([0, 1, 2, 1, 2, 0, 0, 0, 0, 3])
    groups = conflicting_copies(copies, np.array([0, 0, 1, 1, 1, 0, 0, 0, 1, 1]))
    assert [group.tolist() for group in groups] == [[0, 5, 6, 7, 8], [1, 3]]
    assert conflicting_copies(copies, np.zeros(10)) == []

"""The places where neighbour libraries are known to go wrong, under every engine."""

import math
import pickle
import tracemalloc
from statistics import mode

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nearkin import (
    BallTree,
    KDTree,
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsTransformer,
    NearestNeighbors,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
    kneighbors_graph,
    radius_neighbors_graph,
)

pytestmark = pytest.mark.usefixtures("engine")

STOPS = np.array([[0.0], [3.0], [4.0], [10.0]])
COPIES = np.full((9, 2), 7.0)


def scattered(width, rows=150, queries=25):
    points = np.random.default_rng(width).normal(size=(rows + queries, width))
    return points[:rows], points[rows:]


def on_a_grid():
    """Few distinct points, so nearly every place is tied."""
    rng = np.random.default_rng(1)
    return rng.integers(0, 3, (300, 3)) * 1.0, rng.integers(0, 3, (30, 3)) * 1.0, rng.integers(0, 4, 300)


def by_hand(X, Q, k):
    ranked = [sorted((math.dist(q, x), row) for row, x in enumerate(X.tolist()))[:k] for q in Q.tolist()]
    distances, rows = np.moveaxis(ranked, 2, 0)
    return distances, rows.astype(int)


def nearest(X, Q, k, **params):
    return NearestNeighbors(n_neighbors=k, **params).fit(X).kneighbors(Q)


def assert_found(found, distances, rows):
    assert_array_equal(found[1], rows)
    assert_allclose(found[0], distances, rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e9), (np.float32, 5e3)])
def test_a_far_origin_changes_nothing(dtype, offset):
    X, Q = ((part + offset).astype(dtype) for part in scattered(18))
    assert_found(nearest(X, Q, 4), *by_hand(X, Q, 4))


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_unix_times_are_told_apart(dtype):
    times = (STOPS + 1_800_000_000).astype(dtype)
    assert_found(nearest(times, times[3:] - 2, 2), [[2, 4]], [[3, 2]])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
def test_a_training_row_is_at_exactly_zero_from_itself(metric):
    X = scattered(18)[0] * 300
    assert not nearest(X, X.copy(), 1, metric=metric)[0].any()


@pytest.mark.parametrize(("scale", "cause"), [(1e170, "too large"), (1e-170, "too small")])
def test_values_whose_squares_do_not_fit_are_refused(scale, cause):
    with pytest.raises(ValueError, match=cause):
        nearest(STOPS * scale, [[9 * scale]], 2)


@pytest.mark.parametrize(("y", "weights", "cause"), [(1e308, 1, "y"), (1, 1e308, "sample_weight")])
def test_targets_and_weights_whose_sums_could_overflow_are_refused(y, weights, cause):
    with pytest.raises(ValueError, match=f"{cause} contains .* too large"):
        KNeighborsRegressor(2).fit(STOPS, [y] * 4, [weights] * 4)


@pytest.mark.parametrize("size", [1e308, 1e-320])
def test_a_weights_function_may_return_any_magnitude(size):
    model = KNeighborsRegressor(2, weights=lambda distances: np.full_like(distances, size))
    assert_allclose(model.fit(STOPS, [0.1, 0.2, 0, 0]).predict([[1.0]]), [0.15])


def test_k_may_be_a_narrow_integer():
    X = np.arange(200.0)[:, None]
    model = KNeighborsRegressor(np.int8(127), weights="triangular").fit(X, np.ones(200))
    assert_allclose(model.predict(X), 1)


def test_float32_values_may_have_squares_beyond_float32():
    X, Q = ((part * 1e25).astype(np.float32) for part in scattered(3))
    assert_found(nearest(X, Q, 3), *by_hand(X, Q, 3))


def test_a_large_minkowski_power_does_not_overflow():
    assert_found(nearest(STOPS * 1000, [[9000.0]], 2, p=300), [[1000, 5000]], [[3, 2]])


@pytest.mark.parametrize("algorithm", ["auto", "brute", "kd_tree", "ball_tree"])
def test_tied_places_go_to_the_lower_row_whatever_the_algorithm(algorithm):
    X, Q, y = on_a_grid()
    model = KNeighborsClassifier(7, algorithm=algorithm, leaf_size=3).fit(X, y)
    distances, rows = by_hand(X, Q, 7)
    assert_found(model.kneighbors(Q), distances, rows)
    assert model.predict(Q).tolist() == [mode(sorted(labels)) for labels in y[rows]]


@pytest.mark.parametrize("tree", [KDTree, BallTree])
@pytest.mark.parametrize("leaf_size", [1, 50])
def test_tied_places_in_a_tree_go_to_the_lower_row(tree, leaf_size):
    X, Q, _ = on_a_grid()
    assert_found(tree(X, leaf_size).query(Q, 7), *by_hand(X, Q, 7))


def test_fewer_neighbours_are_a_prefix_of_more():
    X, Q, _ = on_a_grid()
    for k in (1, 6, 29):
        assert_array_equal(nearest(X, Q, k)[1], nearest(X, Q, 30)[1][:, :k])


def test_a_tied_vote_goes_to_the_first_of_the_most_probable():
    model = KNeighborsClassifier(2).fit(STOPS[:2], ["tram", "bus"])
    assert model.predict_proba([[1.0]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[1.0]]).tolist() == ["bus"]


def test_a_row_among_copies_is_not_its_own_neighbour():
    assert_found(nearest(COPIES, None, 2), np.zeros((9, 2)), [[1, 2], [0, 2], *[[0, 1]] * 7])
    assert_array_equal(radius_neighbors_graph(COPIES, 0).toarray(), 1 - np.eye(9))


def test_a_row_among_copies_is_linked_to_itself_when_asked():
    assert kneighbors_graph(COPIES, 3, include_self=True).diagonal().all()
    assert KNeighborsTransformer(n_neighbors=3, mode="connectivity").fit_transform(COPIES).diagonal().all()


@pytest.mark.parametrize("model", [KNeighborsRegressor(3), RadiusNeighborsRegressor(5)])
def test_exact_matches_share_all_the_weight(model):
    model.set_params(weights="distance").fit([[1.0], [1.0], [2.0]], [10, 20, 900])
    assert model.predict([[1.0]]).tolist() == [15]


@pytest.mark.parametrize(
    "kind", [KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier, RadiusNeighborsRegressor]
)
def test_a_vote_with_no_weight_is_refused(kind):
    with pytest.raises(ValueError, match="zero weights"):
        kind(2, weights=np.zeros_like).fit(STOPS, [0, 1, 0, 1]).predict([[2.0]])


@pytest.mark.parametrize("kind", [KNeighborsClassifier, RadiusNeighborsClassifier])
def test_text_labels_work_with_manhattan_distance(kind):
    model = kind(1, p=1).fit(STOPS, ["bus", "bus", "bus", "tram"])
    assert model.predict(np.array([[9.5], [0.5]])).tolist() == ["tram", "bus"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_a_reported_distance_is_within_that_radius(metric):
    X, Q = scattered(4)
    model = NearestNeighbors(n_neighbors=6, metric=metric).fit(X)
    distances, rows = model.kneighbors(Q)
    assert_array_equal(np.stack(model.radius_neighbors(Q, distances[:, -1])[1]), rows)


def test_rows_within_a_radius_come_nearest_first():
    distances, rows = NearestNeighbors().fit(STOPS).radius_neighbors([[8.0]], 8, sort_results=True)
    assert_found((distances[0], rows[0]), [2, 4, 5, 8], [3, 2, 1, 0])


@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian"])
def test_an_empty_radius_predicts_nan_even_from_whole_numbers(weights):
    model = RadiusNeighborsRegressor(1, weights=weights).fit(STOPS, [1, 2, 5, 9])
    with pytest.warns(UserWarning, match="no neighbors"):
        assert_allclose(model.predict([[3.5], [70.0]]), [3.5, np.nan])


@pytest.mark.parametrize(
    ("y", "label"),
    [
        (["a", "a", "a", "b"], "nowhere near"),
        (np.uint8([1, 1, 1, 2]), -1),
        ([1, 1, 1, 2], 0.5),
        ([1, 1, 1, 2**60 + 1], 0.5),
    ],
)
def test_an_outlier_label_comes_back_whole(y, label):
    model = RadiusNeighborsClassifier(2, outlier_label=label).fit(STOPS, y)
    with pytest.warns(UserWarning, match="not in training classes"):
        assert model.predict([[9.0], [70.0]]).tolist() == [y[3], label]


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("minkowski", {"w": [1 / 16, 4]}),
        ("seuclidean", {"V": [16, 1 / 4]}),
        ("mahalanobis", {"V": np.diag([16, 1 / 4])}),
        ("mahalanobis", {"VI": np.diag([1 / 16, 4])}),
    ],
)
def test_metric_parameters_are_applied(metric, params):
    found = nearest([[0, 1.0], [4.0, 0]], [[0, 0]], 2, metric=metric, metric_params=params)
    assert_found(found, [[1, 2]], [[1, 0]])


def test_a_variance_of_zero_is_refused():
    with pytest.raises(ValueError, match="V"):
        nearest(np.c_[STOPS, STOPS * 0], [[9, 0]], 1, metric="seuclidean", metric_params={"V": [1, 0]})


def test_a_zero_vector_is_at_cosine_distance_one():
    X = [[0, -3.0], [0, 0], [0, 5]]
    assert_found(
        nearest(X, [[0, 1], [0, 0]], 3, metric="cosine"), [[0, 1, 2], [1, 1, 1]], [[2, 1, 0], [0, 1, 2]]
    )


def test_cosine_distance_ignores_length():
    assert_found(nearest([[1e-30, 0], [0, 1e-30]], [[0, 1e30]], 2, metric="cosine"), [[0, 1]], [[1, 0]])


def test_nan_euclidean_scales_up_the_columns_that_are_present():
    found = nearest([[0, 0, 0, 0], [9.0, 9, 9, 9]], [[np.nan, 8, np.nan, np.nan]], 2, metric="nan_euclidean")
    assert_found(found, [[2, 16]], [[1, 0]])


def test_more_neighbours_than_rows_are_refused():
    for search in (
        lambda: nearest(STOPS, [[1.0]], 5),
        lambda: nearest(STOPS, None, 4),
        lambda: KDTree(STOPS).query([[1.0]], 5),
        lambda: KNeighborsRegressor(5, weights="gaussian").fit(STOPS, [1, 2, 3, 4]).predict([[1.0]]),
    ):
        with pytest.raises(ValueError, match="too large"):
            search()


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
def test_values_that_are_not_finite_are_refused(value, cause):
    with pytest.raises(ValueError, match=cause):
        NearestNeighbors().fit([[1.0], [value]])
    with pytest.raises(ValueError, match=cause):
        nearest(STOPS, np.array([[value]]), 1)


def test_masked_values_count_as_missing():
    masked = np.ma.masked_equal(STOPS, 3)
    for X, Q in [(masked, STOPS), (STOPS, masked)]:
        with pytest.raises(ValueError, match="NaN"):
            nearest(X, Q, 1)


def test_no_rows_are_refused():
    with pytest.raises(ValueError, match="0 sample"):
        NearestNeighbors().fit(np.empty((0, 2)))


@pytest.mark.parametrize("labels", [["x", "y", "z"], [0, 1, 2], [("a", 1), ("a", 2), ("b", 1)]])
def test_columns_in_another_order_are_refused(labels):
    frame = pd.DataFrame(scattered(3)[0], columns=labels)
    with pytest.raises(ValueError, match="order"):
        nearest(frame, frame[labels[::-1]], 1)
    with pytest.raises(ValueError, match="order"):
        KDTree(frame).query(frame[labels[::-1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("p", [1, 2])
def test_a_frame_predicts_itself_without_a_warning(p):
    frame, y = pd.DataFrame(scattered(18)[0]).add_prefix("column"), np.arange(150) % 4
    assert_array_equal(KNeighborsClassifier(1, p=p).fit(frame, y).predict(frame), y)


def test_a_read_only_memory_map_can_be_fitted(tmp_path):
    X, Q = scattered(18)
    np.save(tmp_path / "rows.npy", X)
    assert_found(nearest(np.load(tmp_path / "rows.npy", mmap_mode="r"), Q, 2), *by_hand(X, Q, 2))


def test_a_tree_takes_hundreds_of_columns():
    X, Q = scattered(260)
    assert_found(KDTree(X).query(Q, 2), *by_hand(X, Q, 2))


def test_editing_the_training_arrays_leaves_the_model_alone():
    X, y, weights = STOPS.copy(), np.array([1.0, 2, 3, 7]), np.array([1.0, 1, 1, 3])
    model = KNeighborsRegressor(2).fit(X, y, weights)
    X[:], y[:], weights[:] = 0, 0, 1
    assert model.predict([[9.0]]).tolist() == [6]


def test_a_pickled_model_finds_the_same_neighbours():
    X, Q = scattered(4)
    model = NearestNeighbors(n_neighbors=2).fit(X)
    model.kneighbors(Q)
    assert_found(pickle.loads(pickle.dumps(model)).kneighbors(Q), *by_hand(X, Q, 2))


def test_whole_number_rows_need_no_full_distance_matrix():
    X = np.random.default_rng(0).integers(0, 256, (2500, 12), dtype=np.uint8)
    model = NearestNeighbors(n_neighbors=1).fit(X)
    model.kneighbors(X[:300])
    tracemalloc.start()
    rows = model.kneighbors(X, return_distance=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(rows.ravel(), np.arange(2500))
    assert peak < 8 * len(X) ** 2 / 3


def test_a_tree_of_identical_points_gives_the_first_rows():
    X = np.ones((20_000, 3))
    assert_found(KDTree(X).query(X[:40], 3), np.zeros((40, 3)), [[0, 1, 2]] * 40)


def test_mahalanobis_distance_is_right_on_several_threads():
    X, Q = scattered(6, queries=300)
    found = nearest(X, Q, 4, metric="mahalanobis", metric_params={"VI": np.eye(6)}, n_jobs=4)
    assert_found(found, *by_hand(X, Q, 4))

"""Neighbours by the documented formulas, with none of nearkin's code, and data that is hard to search."""

import numpy as np


def _summed(terms):
    return np.add.accumulate(terms, axis=-1)[..., -1]  # Accumulating adds in column order.


def _unit(rows):
    lengths = np.sqrt(_summed(rows * rows))[..., None]
    return rows / np.where(lengths > 0, lengths, 1), lengths[..., 0] > 0


def _centred(rows):
    shifted = rows - rows[..., :1]
    return shifted - _summed(shifted)[..., None] / rows.shape[-1]


def _cosine(query, rows):
    (query, has_angle), (rows, have_angles) = _unit(query), _unit(rows)
    return np.where(has_angle & have_angles, _summed((rows - query) ** 2) / 2, 1.0)


FORMULAS = {
    "euclidean": lambda query, rows: np.sqrt(_summed((rows - query) ** 2)),
    "sqeuclidean": lambda query, rows: _summed((rows - query) ** 2),
    "manhattan": lambda query, rows: _summed(abs(rows - query)),
    "chebyshev": lambda query, rows: abs(rows - query).max(axis=1),
    "hamming": lambda query, rows: (rows != query).sum(axis=1) / rows.shape[1],
    "cosine": _cosine,
    "correlation": lambda query, rows: _cosine(_centred(query), _centred(rows)),
}


def all_distances(X, Q, metric="euclidean"):
    X = np.asarray(X, np.float64)
    return np.array([FORMULAS[metric](query, X) for query in np.asarray(Q, np.float64)])


def nearest(table, k):
    rows = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, rows, axis=1), rows


def assert_within(found, table, radii):
    for distances, rows, line, radius in zip(*found, table, np.broadcast_to(radii, len(table)), strict=True):
        expected = nearest(line[None], np.count_nonzero(line <= radius))
        assert_same((distances[None], rows[None]), expected)


def assert_same(found, expected):
    np.testing.assert_array_equal(found[1], expected[1])
    np.testing.assert_array_equal(found[0], expected[0])


def _outliers(random, shape):
    return random.normal(size=shape) * np.where(random.random((shape[0], 1)) < 0.02, 1e9, 1)


def _clustered(random, shape):
    centres = random.normal(size=(7, shape[1])) * 10
    return centres[random.integers(7, size=shape[0])] + random.normal(size=shape)


KINDS = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "float32": lambda random, shape: random.normal(size=shape).astype(np.float32),
    "clustered": _clustered,
    "pixels": lambda random, shape: random.integers(256, size=shape, dtype=np.uint8),
    "extremes": lambda random, shape: random.choice([-1.0, 1.0], size=shape),
    "ties": lambda random, shape: random.integers(3, size=shape),
    "one decimal": lambda random, shape: random.normal(5, 0.4, size=shape).round(1),
    "repeated rows": lambda random, shape: random.normal(size=(5, shape[1]))[
        random.integers(5, size=shape[0])
    ],
    "constant": lambda random, shape: np.full(shape, 2.5),
    "offset": lambda random, shape: 1e9 + random.normal(size=shape),
    "outliers": _outliers,
    "long tails": lambda random, shape: random.lognormal(sigma=4, size=shape),
    "mixed scales": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-6, 7, shape[1])
    ),
    "mostly zero": lambda random, shape: random.normal(size=shape) * (random.random(shape) < 0.1),
    "huge": lambda random, shape: random.uniform(-1, 1, size=shape) * 1e150,
    "tiny": lambda random, shape: (2 + random.random(size=shape) ** 40) * 1e-150,
}


def make(kind, seed, rows, queries, width):
    """Rows, and queries of which some are indexed rows and some lie far outside the data."""
    random = np.random.default_rng(seed)
    points = KINDS[kind](random, (rows + queries, width))
    X, Q = points[:rows], points[rows:].copy()
    Q[::5] = X[random.integers(rows, size=len(Q[::5]))]
    if Q.dtype == np.float64 and kind != "huge":
        far = Q[1::7]
        far += random.random(size=far.shape) * abs(X).max() * 10.0 ** random.integers(0, 20, (len(far), 1))
    return X, Q

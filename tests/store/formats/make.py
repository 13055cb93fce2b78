"""Save small models in the current format, each beside its answers. Run once for each new format.

python tests/store/formats/make.py
"""

from pathlib import Path

import numpy as np

import nearkin
from nearkin.store.archive import FORMAT


def parcels(rows, seed):
    """A column of every kind, with a unit, gaps and a stand-in."""
    random = np.random.default_rng(seed)
    weight, distance = random.uniform(1, 30, rows).round(1), random.integers(5, 900, rows)
    service, fragile = random.integers(0, 3, rows), random.random(rows) < 0.3
    price = 3 + weight / 2 + distance / 100 + 4 * service + 2 * fragile + random.normal(0, 0.3, rows)
    return {
        "parcel": [f"P-{seed}{row:03}" for row in range(rows)],
        "weight": [f"{each} kg" for each in weight],
        "distance": np.where(np.arange(rows) % 9 == 4, -9999, distance),
        "sent": (np.datetime64("2024-01-01") + random.integers(0, 365, rows)).astype(str).tolist(),
        "fragile": np.where(fragile, "yes", "no").tolist(),
        "depot": random.choice(["Köln", "Lyon", "Porto", ""], rows).tolist(),
        "service": np.array(["economy", "standard", "express"])[service].tolist(),
        "price": price.round(2),
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / str(FORMAT)
    folder.mkdir()  # fails if it is there: what an earlier release wrote must stay as it is
    for target in ("service", "price"):
        for weights in ("equal", "learn"):
            model = nearkin.fit(parcels(80, 0), target, k=5, column_weights=weights)
            model.save(path := folder / f"{target}-{weights}.nearkin")
            model.predict_file(parcels(8, 1), path.with_suffix(".csv"), confidence=0.8)

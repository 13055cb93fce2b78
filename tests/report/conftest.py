import numpy as np
import pytest

import nearkin


@pytest.fixture(autouse=True)
def coarse_grid(monkeypatch):
    monkeypatch.setattr("nearkin.report.regions._SIDE", 40)


@pytest.fixture(scope="session")
def evaluated():
    """Evaluate overlapping clouds, one for each label, or a noisy slope if there are no labels."""

    def evaluated(labels=None, names=("x", "y", "z"), target="target", rows=200):
        random = np.random.default_rng(0)
        codes = np.arange(rows) % (len(labels) if labels else rows)
        table = {name: random.normal(size=rows) for name in names}
        table[names[0]] += codes * (2 if labels else 0.1)
        table[target] = np.array(labels)[codes] if labels else codes * 1.5
        return nearkin.evaluate(table, k="1,5,9", column_weights="equal")

    return evaluated


@pytest.fixture(scope="session")
def marked_up(evaluated):
    labels = ["<script>alert(1)</script>", "$5 to $10", "Crème brûlée", '_a & "b"', "$\\frac{$"]
    return evaluated(labels, ("</svg><b>é", "$x$ cost", "z\x07"), "<i>$kind$</i>")

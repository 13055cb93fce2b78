"""Models that earlier releases saved must open, and give the answers that they gave then."""

from pathlib import Path

import pandas as pd
import pytest

import nearkin
from nearkin.store.archive import FORMAT

FOLDER = Path(__file__).parent / "formats"


@pytest.mark.parametrize("name", ["service-equal", "service-learn", "price-equal", "price-learn"])
@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_model_of_each_format_opens_and_predicts(number, name, tmp_path):
    saved = FOLDER / str(number) / name
    model, then = nearkin.load(saved.with_suffix(".nearkin")), pd.read_csv(saved.with_suffix(".csv"))
    new = then.loc[:, :"price"]
    model.predict_file(new, tmp_path / "now.csv", confidence=0.8)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "now.csv")[then.columns], then, rtol=1e-7)
    assert "P-0" in str(model.explain(new))

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "scan", "tree", "screen"])
def engine(request, monkeypatch):
    """Force each engine in turn: left to itself, nearkin answers inputs as small as these with NumPy."""
    monkeypatch.setenv("NEARKIN_ENGINE", request.param)
    return request.param

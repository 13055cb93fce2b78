import logging

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, with its line ends as given."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(autouse=True)
def _hear_every_notice(caplog):
    caplog.set_level(logging.INFO, "nearkin")

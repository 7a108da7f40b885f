import os
from pathlib import Path

import pytest


def _folder(setting):
    path = os.environ.get(setting)
    if not path or not Path(path).is_dir():
        pytest.skip(f"{setting} does not name a folder")
    return Path(path)


@pytest.fixture(scope="session")
def data_dir():
    return _folder("EDUTREE_DATA")


@pytest.fixture(scope="session")
def messy_dir():
    return _folder("EDUTREE_MESSY")

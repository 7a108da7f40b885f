import inspect
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

JAX_WORKER = pytest.StashKey[ProcessPoolExecutor]()

# A run can be repeated. `--hypothesis-profile default` searches anew.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def seeded_global_generator():
    """An estimator without a `random_state` draws its seed from it."""
    np.random.seed(0)  # noqa: NPY002


def pytest_configure(config):
    # A shell starts a background job with Ctrl-C ignored, and some tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "jax: trains MFNN; its fixtures must be picklable")


def pytest_collection_modifyitems(items):
    for item in items:
        if "check_sample_weight_equivalence_on_sparse_data" in item.name:
            reason = "scikit-learn 1.6 runs this even where the tags rule out sparse input"
            item.add_marker(pytest.mark.skip(reason))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run the tests marked `jax` in one spawned process: other tests fork, and JAX forbids that."""
    if not pyfuncitem.get_closest_marker("jax"):
        return None
    config = pyfuncitem.config
    if JAX_WORKER not in config.stash:
        config.stash[JAX_WORKER] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        config.add_cleanup(config.stash[JAX_WORKER].shutdown)
    names = inspect.signature(pyfuncitem.obj).parameters
    arguments = {name: pyfuncitem.funcargs[name] for name in names}
    config.stash[JAX_WORKER].submit(pyfuncitem.obj, **arguments).result()
    return True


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

"""Making other libraries repeatable and quiet while a cascade is being fitted."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from edutree.blas import ProcessSetting, one_blas_thread, thread_pools


@contextmanager
def _ignoring_expected_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        # Linear members stop early on purpose.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # An older SciPy reports a step that it has already corrected.
        warnings.filterwarnings("ignore", "Values in x were outside bounds")
        yield


_quiet = ProcessSetting(_ignoring_expected_warnings)


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """One BLAS and OpenMP thread: faster beside our own threads, repeatable, and safe in a fork."""
    # OpenMP's limit belongs to the thread, so each fit sets its own.
    with one_blas_thread, _quiet, thread_pools().select(user_api="openmp").limit(limits=1):
        yield


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy in which every `random_state` that the user left open is `seed`."""
    open_seeds = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(open_seeds, seed))

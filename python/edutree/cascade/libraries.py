"""Process-wide settings of other libraries, held for as long as any cascade is being fitted."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_settings = ExitStack()
_fits = 0


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """One BLAS and OpenMP thread: faster beside our own threads, repeatable, and safe in a fork."""
    global _fits
    with _lock:
        # Fits on several threads end in any order, so only the last may put things back.
        if not _fits:
            _settings.enter_context(_thread_pools().select(user_api="blas").limit(limits=1))
            _settings.enter_context(warnings.catch_warnings())
            # Linear members stop early on purpose.
            warnings.simplefilter("ignore", ConvergenceWarning)
            # An older SciPy reports a step that it has already corrected.
            warnings.filterwarnings("ignore", "Values in x were outside bounds")
        _fits += 1
    try:
        # OpenMP's limit belongs to the thread.
        with _thread_pools().select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _settings.close()

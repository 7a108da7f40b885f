"""Holding BLAS to one thread.

Its rounding depends on the number of threads, and its idle threads spin on cores that JAX needs.
"""

import threading
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneThread:
    """The limit is the whole process's, so the last caller to leave lifts it."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._callers = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = self._libraries.limit(limits=1)
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


one_blas_thread = _OneThread()

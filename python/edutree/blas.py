"""Holding BLAS to one thread.

Its rounding depends on the number of threads, and its idle threads spin on cores that ours need.
"""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class ProcessSetting:
    """A context manager for a setting of the whole process, which calls may hold at the same time.

    Calls on several threads end in any order, so the first makes the setting and the last lifts it.
    """

    def __init__(self, setting: Callable[[], AbstractContextManager[Any]]) -> None:
        self._setting = setting
        self._held = ExitStack()
        self._holders = 0
        self._renew_lock()
        # A thread that held the lock at a fork is not there to release it in the child.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew_lock)

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._held.enter_context(self._setting())
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._held.close()

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()


@cache
def thread_pools() -> Any:
    """The BLAS and OpenMP libraries that are loaded. Finding them takes milliseconds."""
    return ThreadpoolController()


one_blas_thread = ProcessSetting(lambda: thread_pools().select(user_api="blas").limit(limits=1))

"""Holding BLAS to one thread.

Its rounding depends on the number of threads, and its idle threads spin on cores that ours need.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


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


@contextmanager
def _blas_limit() -> Iterator[None]:
    libraries = thread_pools().select(user_api="blas")
    with _in_control():
        limit = libraries.limit(limits=1)
    try:
        yield
    finally:
        with _in_control():
            limit.restore_original_limits()


@contextmanager
def _in_control() -> Iterator[None]:
    """Let this thread set OpenBLAS's limit, and any other afterwards.

    Newer versions of threadpoolctl ignore every thread but the first that set it, whereas our
    limit is lifted by whichever thread ends last.
    """
    release = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    release(force=True)
    try:
        yield
    finally:
        release(force=True)


one_blas_thread = ProcessSetting(_blas_limit)

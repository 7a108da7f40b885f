"""The memory that a call adds at its peak, measured in a fresh process on Linux."""

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _measure(prepare, arguments):
    call = prepare(*arguments)
    # Freed memory that the allocator still holds would hide the call's own.
    ctypes.CDLL(None).malloc_trim(0)
    # Writing 5 resets the high-water mark, so that the preparation does not count.
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    result = call()
    return _megabytes("VmHWM") - before, before, result if isinstance(result, float) else None


def measured(prepare, *arguments):
    """Megabytes added by the call that `prepare` returns, those held before, and its float."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, prepare, arguments).result()


def peak_megabytes(prepare, *arguments):
    return measured(prepare, *arguments)[0]

"""What every estimator and primitive does alike: threads, seeds, parameters and progress."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np

from edutree.errors import InputError

RandomState: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
_T = TypeVar("_T")

# For fewer, starting threads costs more than they save.
_ROWS_FOR_THREADS = 20_000


def thread_count(n_jobs: int | None) -> int:
    """Threads to use: None and -1 mean every core that the process may use, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"`n_jobs={n_jobs!r}` is not allowed; give None or a whole number but 0.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


def map_long(
    work: Callable[..., _T], n_rows: int, *items: Iterable[Any], n_jobs: int | None
) -> list[_T]:
    """As `map`, on threads if each item has many rows: NumPy, pandas and Arrow release the GIL."""
    if n_rows <= _ROWS_FOR_THREADS:
        return list(map(work, *items))
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        return list(pool.map(work, *items))


def in_parallel(calls: Iterable[Any], n_jobs: int | None = None, **options: Any) -> Iterator[Any]:
    """The results of joblib's delayed `calls`, in order: each at once, if the backend allows."""
    from joblib.parallel import Parallel, get_active_backend

    backend, _ = get_active_backend(prefer=options.get("prefer"))
    return_as = "generator" if backend.supports_return_generator else "list"
    yield from Parallel(n_jobs, return_as=return_as, **options)(calls)


def draw_seed(random_state: RandomState) -> int:
    """One 31-bit seed from scikit-learn's `random_state`, in any of its forms."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    if random_state is None:
        # The global generator, so that `np.random.seed` works as it does in scikit-learn.
        return int(np.random.randint(2**31 - 1))  # noqa: NPY002
    return check_whole("random_state", random_state, 0) % 2**31


def check_whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            f"`{name}={value!r}` is not allowed; give a whole number {_span(low, high)}."
        )
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or not low <= value <= high:
        raise InputError(f"`{name}={value!r}` is not allowed; give a number {_span(low, high)}.")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a `value` that is not one of `choices`."""
    if value not in list(choices):
        allowed = ", ".join(map(repr, choices))
        raise InputError(f"`{name}={value!r}` is not allowed; choose one of {allowed}.")


def fields_only(instance: Any) -> dict[str, Any]:
    """A dataclass's state without what its properties have cached."""
    return {name: getattr(instance, name) for name in instance.__dataclass_fields__}


def _span(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"


@contextmanager
def progress_bar(verbose: int, total: int | None) -> Iterator[Callable[[str], None]]:
    """Yield a function to call with a short text after each step; silent unless `verbose`."""
    if not verbose:
        yield lambda text: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:2], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=console.is_terminal) as progress:
        task = progress.add_task("starting", total=total)
        yield lambda text: progress.update(task, advance=1, description=escape(text))

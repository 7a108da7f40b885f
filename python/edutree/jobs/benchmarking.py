"""Each Rust primitive timed beside its pure-Python twin."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from edutree import primitives, reference
from edutree.primitives.itemsets import Itemsets
from edutree.runtime import check_number, progress_bar, thread_count
from edutree.storage import atomic
from edutree.tables import write_table

# A call is repeated for this long, as the best of many rounds is steadier than one.
_SECONDS_EACH = 0.25


class _Case(NamedTuple):
    primitive: str
    input: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


def benchmark(*, scale: float = 1.0, n_jobs: int | None = None, verbose: int = 0) -> pd.DataFrame:
    """Time each of `edutree.primitives` beside its twin in `edutree.reference`, on synthetic data.

    Each side gets the input in the form that suits it: arrays for Rust, and lists for Python. The
    twins use one thread, and the primitives `n_jobs`, except that one tree grows on one. `scale`
    multiplies the numbers of rows. Raises `RuntimeError` if two results differ.

    Returns
    -------
    A frame of `primitive`, `input`, `rust_seconds`, `python_seconds` and their `ratio`.
    """
    cases = list(_cases(check_number("scale", scale, 0.01, 100), thread_count(n_jobs)))
    rows = []
    with progress_bar(verbose, len(cases)) as advance:
        for name, described, arguments, keywords in cases:
            rust = partial(getattr(primitives, name), *arguments, **keywords)
            python = partial(getattr(reference, name), *_as_lists(arguments), **keywords)
            (found, rust_seconds), (expected, python_seconds) = _timed(rust), _timed(python)
            if not _agree(found, expected):
                raise RuntimeError(f"{name} and its twin disagree, which is a fault in edutree.")
            rows.append((name, described, rust_seconds, python_seconds))
            advance(name)
    table = pd.DataFrame(rows, columns=["primitive", "input", "rust_seconds", "python_seconds"])
    return table.assign(ratio=table["python_seconds"] / table["rust_seconds"])


def plot_path(out: Path) -> Path:
    """Where the plot goes that belongs to the table `out`."""
    return out.with_suffix(".png")


def write_benchmark(table: pd.DataFrame, out: atomic.PathLike, *, overwrite: bool = False) -> None:
    """Write a result of `benchmark` to `out`, and its plot beside it under the suffix .png."""
    from edutree.plots.speed import ratio_bars

    with atomic.writing_all([out, plot_path(Path(out))], overwrite=overwrite) as (cells, picture):
        write_table(table, cells, overwrite=True)
        ratio_bars(table.set_index("primitive")["ratio"]).savefig(picture, dpi=150)


def _cases(scale: float, threads: int) -> Iterator[_Case]:
    random = np.random.default_rng(0)

    def case(name: str, table: Any, *rest: Any, what: str = "", **keywords: Any) -> _Case:
        size = " x ".join(f"{length:,}" for length in table.shape)
        return _Case(name, f"{size}{what}", (table, *rest), keywords)

    def rows(count: int) -> int:
        return round(count * scale)

    yield case("entropy", random.integers(5, size=rows(1_000_000)), what=" labels", n_jobs=threads)
    codes = random.integers(6, size=(rows(100_000), 20))
    yield case("information_gain", codes, random.integers(4, size=len(codes)), n_jobs=threads)
    points = random.normal(size=(rows(50_000), 20))
    yield case("seed_centroids", points, 4, what=", 4 centres", n_jobs=threads)

    # Each basket has one of three values from each of twelve columns, as a student's record does.
    baskets = random.integers(3, size=(rows(4_000), 12)) + 3 * np.arange(12)
    arguments = (baskets.tolist(), max(2, len(baskets) // 40))
    yield _Case("count_itemsets", f"{len(baskets):,} baskets", arguments, {"n_jobs": threads})

    X = points[: rows(4_000)].round(1)
    y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=len(X)), [-1, 1])
    yield case("completely_random_tree", X, y, random_state=0)
    yield case("gini_tree", X, y, max_features=4, random_state=0)
    tree = primitives.gini_tree(X, y, max_features=4, random_state=0)
    yield case("predict_tree", points, tree, n_jobs=threads)
    grow = partial(primitives.completely_random_tree, X[:, :5], y, shared_bins=True)
    forest = [grow(random_state=seed) for seed in range(10)]
    yield case("scan_rows", X[: rows(2_000)], forest, 5, what=", 10 trees", n_jobs=threads)


def _as_lists(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the least seconds of at least two rounds, so that one is warmed up."""
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds) < _SECONDS_EACH:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def _agree(found: Any, expected: Any) -> bool:
    if isinstance(found, Itemsets):
        return bool(found.to_dict() == expected)
    if isinstance(found, tuple):
        return all(map(_agree, found, expected))
    # Scanning adds class shares in single precision.
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, 1e-6, 1e-9)

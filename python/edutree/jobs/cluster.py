"""Fitting on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from edutree.errors import InputError

_SECONDS_TO_CONNECT = 10


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to the scheduler at this address; with None, change nothing."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "`scheduler=` needs Dask; install it with: pip install 'dask[distributed]'"
        ) from error
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client, joblib.parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise InputError(
                f"The cluster at {scheduler} has no workers; start one with `dask worker`."
            ) from error
        # Each task asks for its worker's client, which two threads must not make at once.
        client.gather([client.submit(_connect, workers=[w], pure=False) for w in client.nthreads()])
        yield


def _connect() -> None:
    from distributed import get_client

    get_client()

"""Every public call, from arrays, pandas, polars and files, on tables of six shapes."""

import math
import time

import pytest

from benches.interfaces import ESTIMATORS, FILES, FUNCTIONS, LONG_FITS
from benches.shapes import FORMS, SHAPES, table

CALLS = ESTIMATORS | FUNCTIONS | FILES | LONG_FITS
# Each of these would take from several minutes to hours.
TOO_LONG = {
    "1,000,000": {"read .xlsx", "write .xlsx", "ADA-MDF fit", "LIGHT-XDF fit"},
    "100 classes": {"ADA-MDF fit", "LIGHT-XDF fit"},
    "wide": {"read .xlsx", "write .xlsx", "LIGHT-XDF fit"},
    "text": {"LIGHT-XDF fit"},
}
PEERS_TOO_LONG = {
    "1,000,000": {"ADASYN", "ID3 fit", "cascade fit", "cascade regressor fit"},
    "100 classes": {"cascade fit", "cascade predict"},
    "wide": {"cascade fit", "cascade regressor fit", "cascade predict"},
    "text": {"cascade fit"},
}
# Past this, the form of the input is lost in the noise, and one is timed.
LONG_MILLISECONDS = 2000


def milliseconds(call):
    """The best of several rounds of a short call, or the one round of a long one."""
    times = []
    while sum(times) < 0.2 or (len(times) < 3 and sum(times) < 1):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return 1000 * min(times)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_call(record, shape, name):
    if name in TOO_LONG.get(shape, ()):
        pytest.skip("too long")
    call, data, figures = CALLS[name], table(shape), {}
    for form in sorted(call.forms, key="pandas".__ne__):
        X = FORMS[form](getattr(data, call.part))
        figures[form] = milliseconds(call.ours(data, X))
        if figures[form] > LONG_MILLISECONDS or name in LONG_FITS:
            break
    peers = {} if name in PEERS_TOO_LONG.get(shape, ()) else call.peers
    peer = min((milliseconds(prepare(data)) for prepare in peers.values()), default=math.nan)
    ratio = peer / next(iter(figures.values()))
    record(f"calls on {shape}, ms", name, **figures, peer=peer, ratio=ratio)

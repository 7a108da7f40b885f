"""Single values that JSON lacks, such as dates, as they occur in labels and column names."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pandas as pd


class Scalar(NamedTuple):
    """How one type is taken apart into storable values, and put together again."""

    cls: type
    split: Callable[[Any], list[Any]]
    join: Callable[..., Any]


def _split_moment(moment: Any) -> list[Any]:
    # A zone's name is kept where it has one; the offset in the text stands for any other zone.
    zone = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return [moment.isoformat(), zone]


def _join_timestamp(text: str, zone: str | None) -> Any:
    moment = pd.Timestamp(text)
    return moment.tz_convert(zone) if zone else moment


SCALARS = {
    "float": Scalar(float, lambda value: [repr(value)], float),
    "bytes": Scalar(bytes, lambda value: [value.hex()], bytes.fromhex),
    "decimal": Scalar(Decimal, lambda value: [str(value)], Decimal),
    "uuid": Scalar(UUID, lambda value: [str(value)], UUID),
    "date": Scalar(dt.date, lambda value: [value.isoformat()], dt.date.fromisoformat),
    "time": Scalar(dt.time, lambda value: [value.isoformat()], dt.time.fromisoformat),
    "datetime": Scalar(dt.datetime, lambda value: [value.isoformat()], dt.datetime.fromisoformat),
    "timedelta": Scalar(
        dt.timedelta, lambda value: [value.days, value.seconds, value.microseconds], dt.timedelta
    ),
    "timestamp": Scalar(pd.Timestamp, _split_moment, _join_timestamp),
    "duration": Scalar(pd.Timedelta, lambda value: [value.to_timedelta64()], pd.Timedelta),
    "period": Scalar(pd.Period, lambda value: [str(value.start_time), value.freqstr], pd.Period),
    "interval": Scalar(
        pd.Interval, lambda value: [value.left, value.right, value.closed], pd.Interval
    ),
    "na": Scalar(type(pd.NA), lambda value: [], lambda: pd.NA),
    "nat": Scalar(type(pd.NaT), lambda value: [], lambda: pd.NaT),
}
TAG_OF_TYPE = {scalar.cls: tag for tag, scalar in SCALARS.items()}

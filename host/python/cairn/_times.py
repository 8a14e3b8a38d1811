"""Every kind of time that Python has, as whole seconds since 1970."""

import operator
from datetime import UTC, date, datetime, timedelta
from typing import Any

START = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)


def to_seconds(time: Any) -> int:
    """A time with no zone is UTC, as everywhere in cairn. A fraction is refused, since lookups match exactly."""
    if hasattr(time, "__index__"):
        return operator.index(time)
    if isinstance(time, str):
        return _parse(time)
    if isinstance(time, datetime):
        aware = time if time.tzinfo else time.replace(tzinfo=UTC)
        seconds, fraction = divmod(aware - START, SECOND)
        whole = not fraction
    elif isinstance(time, date):
        return (time - START.date()) // SECOND
    elif isinstance(time, float):
        seconds, whole = int(time), time.is_integer()
    elif getattr(getattr(time, "dtype", None), "kind", None) == "M":
        rounded = time.astype("datetime64[s]")
        seconds, whole = int(rounded.astype("int64")), rounded == time
    else:
        raise TypeError(f"a time is seconds since 1970, a datetime or a date in text, not {type(time).__name__}")
    if not whole:
        raise ValueError(f"{time!r} is not a time in whole seconds")
    return seconds


def _parse(text: str) -> int:
    from cairn._native import parse_timestamp

    if text.strip().isdigit():
        raise ValueError(f"{text!r} could be a date or seconds; write a date as '2015-12-01 06:00', seconds as an int")
    return parse_timestamp(text)

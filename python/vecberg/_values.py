"""Between Avro's values and Python's."""

import json
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from vecberg._arguments import EPOCH
from vecberg.exceptions import CorruptDataError, InvalidInputError

_LOCAL_EPOCH = EPOCH.replace(tzinfo=None)


def _time_of_day(elapsed: timedelta) -> time:
    if elapsed.days:
        raise ValueError
    return (_LOCAL_EPOCH + elapsed).time()


# Nanoseconds, durations and big decimals have no type in Python, and stay as they are stored.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "uuid": lambda stored: UUID(stored) if isinstance(stored, str) else UUID(bytes=stored),
    "date": lambda days: EPOCH.date() + timedelta(days),
    "time-millis": lambda count: _time_of_day(timedelta(milliseconds=count)),
    "time-micros": lambda count: _time_of_day(timedelta(microseconds=count)),
    "timestamp-millis": lambda count: EPOCH + timedelta(milliseconds=count),
    "timestamp-micros": lambda count: EPOCH + timedelta(microseconds=count),
    "local-timestamp-millis": lambda count: _LOCAL_EPOCH + timedelta(milliseconds=count),
    "local-timestamp-micros": lambda count: _LOCAL_EPOCH + timedelta(microseconds=count),
}


def from_logical(logical_type: str, stored: Any, scale: int) -> Any:
    try:
        if logical_type == "decimal":
            return Decimal(f"{int.from_bytes(stored, signed=True)}E-{scale}")
        convert = _CONVERSIONS.get(logical_type)
        return convert(stored) if convert else stored
    except (OverflowError, ValueError):
        raise CorruptDataError(f"a {logical_type} is malformed, or out of Python's range") from None


def _as_json(value: object) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        return {"$bytes": bytes(value).decode("latin-1")}
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return value.tolist()
    raise InvalidInputError(f"Avro has no type for a {type(value).__name__}")


to_json = json.JSONEncoder(default=_as_json, separators=(",", ":")).encode

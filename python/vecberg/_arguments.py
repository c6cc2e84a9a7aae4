"""The forms that arguments may take. The extension calls these for all but the plainest."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from typing import Literal, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecberg.exceptions import InvalidInputError

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Properties: TypeAlias = Mapping[str, Path | int | float]
Params: TypeAlias = Mapping[str, object]
Time: TypeAlias = datetime | str | int
Age: TypeAlias = timedelta | datetime | str
Metric: TypeAlias = Literal["l2", "cosine", "dot"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def _property_text(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | np.number):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def keys_and_values(parameter: str, mapping: object) -> tuple[object, ...]:
    """Flatten a mapping, with its values spelled as Iceberg spells properties."""
    if not isinstance(mapping, Mapping):
        raise TypeError(f"{parameter} takes a dict, not {type(mapping).__name__}")
    return tuple(part for key, value in mapping.items() for part in (key, _property_text(value)))


class _Digits(str):
    """An exact number, which the extension tells from text by this type."""

    __slots__ = ()


def _plain_value(name: str, value: object) -> object:
    if value is None or type(value) in (str, float, bool, bytes, _Digits):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else _Digits(int(value))
    if isinstance(value, Decimal):
        return _Digits(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, date | time_of_day):
        return value.isoformat()
    if isinstance(value, UUID | np.datetime64):
        return str(value)
    if isinstance(value, np.generic):
        return _plain_value(name, float(value) if isinstance(value, np.floating) else value.item())
    if as_py := getattr(value, "as_py", None):  # a scalar of Arrow's
        return _plain_value(name, as_py())
    raise TypeError(f"the parameter {name!r} cannot hold a {type(value).__name__}")


def _plain_param(name: str, value: object) -> object:
    if isinstance(value, str | bytes | bytearray | memoryview | Mapping):
        return _plain_value(name, value)
    if isinstance(value, Iterable):
        return tuple(_plain_value(name, item) for item in value)
    return _plain_value(name, value)


def plain_params(parameter: str, params: object) -> dict[str, object]:
    """Copy a filter's parameters as None, bool, int, float, str, bytes or tuples of them."""
    if not isinstance(params, Mapping):
        raise TypeError(f"{parameter} takes a dict, not {type(params).__name__}")
    return {name: _plain_param(name, value) for name, value in params.items()}


def time_text(parameter: str, time: Time) -> str:
    """Spell a time as the library takes it."""
    if isinstance(time, str):
        return time
    if isinstance(time, datetime):
        if time.utcoffset() is None:
            raise InvalidInputError(f"{parameter} needs a time zone, such as tzinfo=datetime.UTC")
        return str((time - EPOCH) // MILLISECOND)
    try:
        return str(operator.index(time))
    except TypeError:
        raise TypeError(
            f"{parameter} takes a datetime, text or milliseconds, not {type(time).__name__}"
        ) from None


def age_text(age: Age | None) -> str | None:
    """Spell an age, or the time at which it starts, as the library takes it."""
    if isinstance(age, timedelta):
        return f"{age // MILLISECOND}ms"
    return age.isoformat() if isinstance(age, datetime) else age


def query_floats(query: ArrayLike) -> NDArray[np.float32]:
    """Copy a query into float32 in C order."""
    if isinstance(query, str):
        raise InvalidInputError("query must be a vector or a matrix of numbers; embed text first")
    try:
        array = np.asarray(query.as_py() if hasattr(query, "as_py") else query)
        if array.dtype == object and array.ndim == 1:  # such as a pandas column of vectors
            array = np.asarray(array.tolist())
        return array.astype(np.float32, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InvalidInputError("query must be a vector or a matrix of numbers") from error

"""The forms that arguments may take. The extension calls these for all but the plainest."""

import operator
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecberg.exceptions import InvalidInputError

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Properties: TypeAlias = Mapping[str, Path | int | float]
Time: TypeAlias = datetime | str | int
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


def query_floats(query: ArrayLike) -> NDArray[np.float32]:
    """Copy a query into float32 in C order."""
    try:
        array = np.asarray(query)
        if array.dtype == object and array.ndim == 1:  # such as a pandas column of vectors
            array = np.asarray(array.tolist())
        return array.astype(np.float32, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InvalidInputError("query must be a vector or a matrix of numbers") from error

"""Avro schemas."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from vecberg import _native
from vecberg._values import to_json

Canonicalizer: TypeAlias = Literal["spec-1", "python-1"]
SchemaLike: TypeAlias = "Schema | str | Mapping[str, Any] | list[Any]"


@dataclass(frozen=True)
class Fingerprints:
    """A canonical form, its length in bytes, and its digests in hexadecimal."""

    canonical: str
    length: int
    crc64: str
    md5: str
    sha256: str
    canonicalizer: Canonicalizer


@dataclass(frozen=True)
class Break:
    """One thing that keeps a reader from reading a writer. `path` is as in `lines[].price`."""

    message: str
    path: str | None = None
    kind: str | None = None
    reader: str | None = None
    writer: str | None = None


class Decoders:
    """Lends each call a decoder of its own, as one serves a single thread at a time."""

    def __init__(self, reader: object | None) -> None:
        self._reader = reader
        self._idle: list[object] = []

    def run(self, decode: Callable[..., Any], *arguments: object) -> Any:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = _native.new_decoder(self._reader)
        try:
            return decode(decoder, *arguments)
        finally:
            self._idle.append(decoder)


def schema_text(schema: SchemaLike) -> str:
    if isinstance(schema, Schema):
        return schema.text
    return schema if isinstance(schema, str) else json.dumps(schema)


class Schema:
    """A parsed Avro schema. Threads may share it.

    Attributes:
        text: The schema as it was given.
        canonical: Its Parsing Canonical Form.
        crc64: The CRC-64-AVRO of that.
        id: Its id, if it came from a registry.
    """

    text: str
    canonical: str
    crc64: int
    id: int | None

    def __init__(self, schema: SchemaLike, references: Sequence[SchemaLike] = ()) -> None:
        """Parse JSON text, or a dict. `references` define named types that it uses."""
        self._adopt(_native.parse_schema(schema_text(schema), list(map(schema_text, references))))

    def _adopt(self, handle: object) -> None:
        self._handle = handle
        self._decoders = Decoders(handle)
        self.text, self.canonical, self.crc64, schema_id = _native.describe_schema(handle)
        self.id = schema_id or None

    @classmethod
    def _from_handle(cls, handle: object) -> Self:
        schema = cls.__new__(cls)
        schema._adopt(handle)
        return schema

    def fingerprints(self, canonicalizer: Canonicalizer | None = None) -> Fingerprints:
        """Work out all three digests, by default of the specification's canonical form."""
        return Fingerprints(**_native.fingerprints(self._handle, canonicalizer))

    def breaks(self, writer: "Schema") -> list[Break]:
        """List all that keeps this schema from reading what `writer` may write."""
        return [Break(**found) for found in _native.breaks(writer._handle, self._handle)]

    def encode(self, value: Any) -> bytes:
        """Encode one value, with no frame. A union takes the first branch that fits."""
        return _native.encode(self._handle, to_json(value), False)

    def decode(self, data: bytes, writer: "Schema | None" = None) -> Any:
        """Read one value that `writer`, by default this schema, wrote."""
        return self._decoders.run(_native.decode, (writer or self)._handle, data, False)

    def encode_json(self, text: str) -> bytes:
        """Encode a value given in Avro's JSON encoding, which names each union's branch."""
        return _native.encode(self._handle, text, True)

    def decode_json(self, data: bytes, writer: "Schema | None" = None) -> str:
        """Read one value into Avro's JSON encoding, where logical types stay as they are stored."""
        text: str = self._decoders.run(_native.decode, (writer or self)._handle, data, True)
        return text

    def __repr__(self) -> str:
        return f"<vecberg.Schema {self.crc64:016x}{f', id {self.id}' if self.id else ''}>"

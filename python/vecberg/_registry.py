"""Schema registries."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, Self

from vecberg import _native
from vecberg._arguments import Path
from vecberg._schema import Break, Canonicalizer, Decoders, Schema, SchemaLike, schema_text
from vecberg._values import to_json


class Reference(NamedTuple):
    """A registered schema that defines the type `name`. Version 0 is the latest."""

    name: str
    subject: str
    version: int = 0


@dataclass(frozen=True)
class Verdict:
    """What the gate found. It is true unless the schema is incompatible."""

    verdict: Literal["same_canonical_form", "compatible", "incompatible"]
    changes: list[str]
    breaks: list[Break]
    broken_consumers: list[str]

    @classmethod
    def _from_json(cls, report: dict[str, Any]) -> Self:
        breaks = [Break(**found) for found in report["breaks"]]
        return cls(report["verdict"], report["changes"], breaks, report["broken_consumers"])

    def __bool__(self) -> bool:
        return self.verdict != "incompatible"


@dataclass(frozen=True)
class SchemaVersion:
    """A version of a subject. What another maker's registry does not tell is None."""

    id: int
    subject: str | None
    version: int | None
    guid: str | None
    note: str | None
    business_version: str | None
    report: Verdict | None

    @classmethod
    def _from_json(cls, entry: dict[str, Any]) -> Self:
        report = Verdict._from_json(entry["report"]) if entry.get("report") else None
        members: dict[str, Any] = {member.name: entry.get(member.name) for member in fields(cls)}
        members["report"] = report
        return cls(**members)


@dataclass(frozen=True)
class Negotiation:
    """What a fingerprint stands for. `id` is set for a hit; `ids` are those that differ."""

    outcome: Literal["hit", "miss", "ambiguous", "conflict"]
    id: int | None
    ids: list[int]


class Registry:
    """A registry of Avro schemas, from `load_registry`. Threads may share it.

    What it does not know raises `NotFoundError`. Failing to reach it raises `StorageError`.
    """

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._decoders = Decoders(None)

    def _call(self, method: str, route: str, body: object = None, **parameters: object) -> Any:
        given = {name: str(value) for name, value in parameters.items() if value is not None}
        text = None if body is None else json.dumps(body)
        return _native.call_registry(self._handle, method, route, given, text)

    def _propose(
        self, subject: str, schema: SchemaLike, references: Sequence[Reference], **options: object
    ) -> dict[str, Any]:
        pinned = tuple(Reference(*reference) for reference in references)
        return _native.propose(self._handle, subject, schema_text(schema), pinned, **options)

    def check(
        self, subject: str, schema: SchemaLike, *, references: Sequence[Reference] = ()
    ) -> Verdict:
        """Run the gate, and store nothing."""
        return Verdict._from_json(self._propose(subject, schema, references))

    def register(
        self,
        subject: str,
        schema: SchemaLike,
        *,
        references: Sequence[Reference] = (),
        note: str | None = None,
        business_version: str | None = None,
    ) -> SchemaVersion:
        """Add a version, unless it is there already, or raise `ValidationException`."""
        entry = self._propose(
            subject, schema, references, store=True, note=note, business_version=business_version
        )
        return SchemaVersion._from_json(entry)

    def subjects(self) -> list[str]:
        """Name the subjects that have a version."""
        return sorted(self._call("GET", "/subjects"))

    def versions(self, subject: str) -> list[SchemaVersion]:
        """List a subject's versions, oldest first."""
        route = "/subjects/{subject}/versions"
        return [
            SchemaVersion._from_json(
                self._call("GET", route + "/{version}", subject=subject, version=n, report=True)
            )
            for n in self._call("GET", route, subject=subject)
        ]

    def schema(self, subject: str, version: int | None = None) -> Schema:
        """Fetch a version's schema, by default the latest."""
        return Schema._from_handle(_native.fetch_schema(self._handle, subject, version))

    def schema_of_id(self, schema_id: int) -> Schema:
        """Fetch a schema by its id."""
        return Schema._from_handle(_native.fetch_schema(self._handle, None, schema_id))

    def delete(self, subject: str, version: int | None = None, *, permanent: bool = False) -> None:
        """Hide a version, or all. `permanent` then removes it, and its messages stop decoding."""
        route = "/subjects/{subject}" + ("" if version is None else "/versions/{version}")
        self._call("DELETE", route, subject=subject, version=version, permanent=permanent)

    def configure(
        self,
        subject: str | None = None,
        *,
        level: str | None = None,
        logical_types: Literal["strict", "ignore"] | None = None,
    ) -> None:
        """Set what the gate demands of a subject, or by default of all."""
        body = {"compatibility": level and level.upper(), "logicalTypes": logical_types}
        route = "/config" if subject is None else "/config/{subject}"
        self._call("PUT", route, {k: v for k, v in body.items() if v}, subject=subject)

    def set_consumer(
        self, subject: str, name: str, reader: SchemaLike, *, references: Sequence[Reference] = ()
    ) -> None:
        """Make the gate refuse versions that `reader` could not read."""
        self._propose(subject, reader, references, consumer=name)

    def remove_consumer(self, subject: str, name: str) -> None:
        """Forget a consumer."""
        route = "/subjects/{subject}/consumers/{consumer}"
        self._call("DELETE", route, subject=subject, consumer=name)

    def consumers(self, subject: str) -> dict[str, str]:
        """Give the text of each consumer's schema, by its name."""
        found = self._call("GET", "/subjects/{subject}/consumers", subject=subject)
        return {entry["consumer"]: entry["schema"] for entry in found}

    def negotiate(
        self,
        *,
        crc64: int | str | None = None,
        md5: str | None = None,
        sha256: str | None = None,
        length: int | None = None,
        canonical: str | None = None,
        canonicalizer: Canonicalizer | None = None,
    ) -> Negotiation:
        """Look up the weakest digest that is given, and check the result against all the rest."""
        report = _native.negotiate(
            self._handle,
            crc64=f"{crc64 % 2**64:016x}" if isinstance(crc64, int) else crc64,
            md5=md5,
            sha256=sha256,
            length=length,
            canonical=canonical,
            canonicalizer=canonicalizer,
        )
        return Negotiation(report["outcome"], report["id"], report["ids"])

    def migrate(
        self,
        step: Literal["status", "prepare", "switch", "rollback", "finish"] = "status",
        *,
        to: Canonicalizer | None = None,
    ) -> dict[str, Any]:
        """Take a step in changing the canonicalizer, and report where that stands."""
        if step != "status":
            self._call("POST", f"/canonicalizer/{step}", {"to": to})
        status: dict[str, Any] = self._call("GET", "/canonicalizer")
        return status

    def encode(
        self,
        schema: Schema,
        value: Any,
        framing: Literal["confluent", "single-object"] = "confluent",
    ) -> bytes:
        """Encode a message that names its schema, which must be registered."""
        return _native.encode_message(self._handle, schema._handle, to_json(value), framing)

    def decode(self, message: bytes, reader: Schema | None = None) -> Any:
        """Decode a message in either framing, as `reader` or else as its writer sees it."""
        return (reader or self)._decoders.run(_native.decode_message, self._handle, message)


def load_registry(
    address: Path | None = None,
    *,
    warehouse: Path | None = None,
    catalog: str | None = None,
    token: str | None = None,
    client: str | None = None,
) -> Registry:
    """Open a registry. Nothing is touched until it is used.

    Args:
        address: A SQLite file, a `postgresql://` address, or the URL of any registry that speaks
            Confluent's API. By default it is `registry.db` in the catalog's warehouse.
        warehouse: That warehouse.
        catalog: That catalog's name.
        token: A bearer token for a URL.
        client: This producer's or consumer's name in logs and metrics.
    """
    handle = _native.open_registry(
        None if address is None else os.fspath(address),
        catalog=catalog,
        properties={} if warehouse is None else {"warehouse": os.fspath(warehouse)},
        token=token,
        client=client,
    )
    return Registry(handle)

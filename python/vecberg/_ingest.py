"""Avro events from Kafka into a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from vecberg import _native
from vecberg._arguments import Metric, Names, Properties
from vecberg._catalog import Catalog, vector_dimensions
from vecberg._registry import Registry


@dataclass(frozen=True)
class Ingested:
    """What a call of `ingest` has committed."""

    messages: int
    added_rows: int
    deleted_rows: int
    dead_letters: int
    commits: int
    snapshot_id: int | None


def ingest(
    catalog: Catalog,
    identifier: str,
    *,
    registry: Registry,
    topics: Names,
    brokers: str | None = None,
    kafka: Properties | None = None,
    until_end: bool = False,
    start: str | datetime | None = None,
    recover: str | datetime | None = None,
    mode: Literal["append", "upsert"] | None = None,
    vectors: Mapping[str, int | None] | Names = (),
    key: Names = (),
    partition_by: Names = (),
    types: Mapping[str, str] | None = None,
    properties: Properties | None = None,
    index: Metric | None = None,
    subject: str | None = None,
    dead_letters: str | None = None,
    commit_interval: str | None = None,
    commit_size: int | None = None,
    expire: str | None = None,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Ingested:
    """Put each event of the topics into a table exactly once, until Ctrl-C or their end.

    Args:
        catalog: That holds the table.
        identifier: The table's name. It is created from the events' schema if there is none.
        registry: That holds the schemas.
        topics: To read.
        brokers: As in "localhost:9092".
        kafka: librdkafka's settings, such as those of SASL and TLS.
        until_end: Return at the offsets that are last now.
        start: Where partitions with no recorded offset begin: "earliest", "latest" or a time.
        recover: Where those go on whose offsets are lost: as `start`, or "last-commit".
        mode: By default it upserts if the table has a key. A tombstone then deletes its row.
        vectors: For a new table, as in `create_table`. Dimensions come from the first events.
        key: For a new table.
        partition_by: For a new table.
        types: For a new table.
        properties: For a new table.
        index: A metric. Vector columns that have no index get one.
        subject: That the table consumes; by default "<topic>-value".
        dead_letters: A table for messages that cannot be stored, which else raise.
        commit_interval: As in "200ms"; by default "5s".
        commit_size: Bytes of messages that are committed sooner; by default 64 MiB.
        expire: An age, as in "1h". Upkeep expires older snapshots.
        threads: By default one for each core.
        memory_limit: In bytes; by default a quarter of the machine's memory.
    """
    report = _native.ingest(
        catalog._handle,
        identifier,
        registry._handle,
        brokers=brokers,
        topics=topics,
        kafka=kafka,
        until_end=until_end,
        start=start,
        recover=recover,
        mode=mode,
        vectors=tuple(vector_dimensions(vectors).items()),
        key=key,
        partition_by=partition_by,
        types=types,
        properties=properties,
        index=index,
        subject=subject,
        dead_letters=dead_letters,
        commit_interval=commit_interval,
        commit_size=commit_size,
        expire=expire,
        threads=threads,
        memory_limit=memory_limit,
    )
    return Ingested(**report)

"""What the library tells about a table."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, Self

from vecberg import _html
from vecberg._arguments import EPOCH, MILLISECOND, Metric


class _Report:
    @classmethod
    def _from_json(cls, report: dict[str, Any]) -> Self:
        """Take the members that the class has. JSON holds snapshot ids as strings."""
        members = {member.name: report[member.name] for member in fields(cls)}  # type: ignore[arg-type]
        for name, value in members.items():
            if name.endswith("snapshot_id") and value is not None:
                members[name] = int(value)
        return cls(**members)


@dataclass(frozen=True)
class Commit:
    """What a write did. `snapshot_id` is None if there was nothing to commit.

    A replaced row counts both as added and as deleted. `repeated` tells that the idempotency key
    had been used before, by `snapshot_id`.
    """

    snapshot_id: int | None
    added_rows: int
    added_files: int
    retries: int
    deleted_rows: int
    repeated: bool

    @property
    def rows_updated(self) -> int:
        """The rows of an upsert or update that replaced one."""
        return min(self.added_rows, self.deleted_rows)

    @property
    def rows_inserted(self) -> int:
        """The rows of an upsert that replaced none."""
        return self.added_rows - self.rows_updated


@dataclass(frozen=True)
class Snapshot(_Report):
    """One state of a table. Counts are None where the engine that wrote it recorded none."""

    snapshot_id: int
    parent_snapshot_id: int | None
    sequence_number: int
    timestamp_ms: int
    operation: str
    added_rows: int | None
    total_rows: int | None
    index_version: int | None
    refs: list[str] = field(compare=False)
    summary: dict[str, str] = field(compare=False, repr=False)

    @property
    def committed_at(self) -> datetime:
        """The time of the commit, in UTC."""
        return EPOCH + self.timestamp_ms * MILLISECOND


class History(list[Snapshot]):
    """A list of snapshots, oldest first, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        names = ["snapshot_id", "committed_at", "operation", "added_rows", "total_rows"]
        names += ["index_version", "refs"]
        rows = ([getattr(entry, name) for name in names] for entry in self[-_html.MOST_ROWS :])
        return _html.grid(names, rows, _html.counted(len(self), "snapshot", "last"))


@dataclass(frozen=True)
class IndexStatus(_Report):
    """How much of a snapshot an index covers. `reasons` says why other files are scanned."""

    column: str
    metric: Metric
    dimension: int
    snapshot_id: int | None
    index_version: int | None
    files: int
    covered_files: int
    rows: int
    covered_rows: int
    lag_seconds: int
    segments: int
    deltas: int
    stale_segments: int
    dead_rows: int
    skipped_vectors: int
    bytes: int
    unreferenced_blobs: int | None
    unreferenced_bytes: int | None
    reasons: list[str]


@dataclass(frozen=True)
class RecallCheck(_Report):
    """The recall of an index within one group of rows, or within all if `group` is None."""

    column: str
    metric: Metric
    snapshot_id: int | None
    index_version: int | None
    k: int
    group: str | None
    neighbours: int
    recall: float
    passed: bool
    marked_stale: int


@dataclass(frozen=True)
class OptimizeStep(_Report):
    """Something that `optimize` did or, in a dry run, would do."""

    action: str
    column: str | None
    reason: str
    files: int
    rows: int | None
    snapshot_id: int | None


@dataclass(frozen=True)
class Ref(_Report):
    """A branch or a tag. A limit that is None is left to the table's properties."""

    name: str
    type: Literal["branch", "tag"]
    snapshot_id: int
    max_ref_age_ms: int | None
    max_snapshot_age_ms: int | None
    min_snapshots_to_keep: int | None


@dataclass(frozen=True)
class Expiry:
    """The snapshots and refs that have expired, and the files deleted with them."""

    snapshot_ids: list[int]
    refs: list[str]
    files: list[str]


@dataclass(frozen=True)
class Orphan:
    """A file that nothing reaches. One that is `too_young` may be a running writer's."""

    path: str
    bytes: int
    modified_at: datetime
    too_young: bool
    deleted: bool

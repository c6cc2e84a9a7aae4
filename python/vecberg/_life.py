"""The methods of `Table` that change what a table is, and that clean up after it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Self

from vecberg import _native
from vecberg._arguments import Age, Names, Properties, Time, age_text
from vecberg._input import ArrowSchema, export_schema
from vecberg._reports import Expiry, Orphan, Ref
from vecberg._writes import Writes


def _milliseconds(age: int | None) -> str | None:
    return None if age is None else f"{age}ms"


class TableLife(Writes):
    """Each change is one commit on the table's latest version, and moves the handle there."""

    def alter(
        self,
        *,
        set_properties: Properties | None = None,
        remove_properties: Names = (),
        drop_columns: Names = (),
        rename_columns: Mapping[str, str] | None = None,
        add_columns: Mapping[str, str] | None = None,
        union_by_name: ArrowSchema | None = None,
        vectors: Mapping[str, int] | None = None,
        types: Mapping[str, str] | None = None,
        key: Names | None = None,
        make_optional: Names = (),
        docs: Mapping[str, str] | None = None,
        defaults: Properties | None = None,
        drop_partitions: Names = (),
        add_partitions: Names = (),
    ) -> Self:
        """Change columns, partitioning and properties, in this order. No file is rewritten.

        Args:
            set_properties: `format-version` upgrades the table.
            remove_properties: Their keys.
            drop_columns: A vector column takes its index with it.
            rename_columns: Columns and their new names.
            add_columns: New, optional columns and their types, as in {"tags": "list<string>"}.
            union_by_name: A schema whose columns are added where the table lacks them.
            vectors: Vector columns and their dimensions; those that do not exist are added.
            types: Wider types, as in {"amount": "long"}.
            key: The new key, of required columns; `()` for none.
            make_optional: Columns that may hold nulls from now on.
            docs: Columns and their descriptions.
            defaults: Values for rows that lack a column; needs format version 3.
            drop_partitions: Such as "day(ts)".
            add_partitions: Such as "month(ts)"; earlier files stay as they are.
        """
        schema = None if union_by_name is None else export_schema(union_by_name)
        with self._write_lock:
            _native.alter(
                self,
                set_properties=set_properties,
                remove_properties=remove_properties,
                drop_columns=drop_columns,
                rename_columns=rename_columns,
                add_columns=add_columns,
                union_by_name=schema,
                vectors=tuple((vectors or {}).items()),
                types=types,
                has_key=key is not None,
                key=key,
                make_optional=make_optional,
                docs=docs,
                defaults=defaults,
                drop_partitions=drop_partitions,
                add_partitions=add_partitions,
            )
        return self

    def set_properties(self, properties: Properties) -> Self:
        """Set table properties."""
        return self.alter(set_properties=properties)

    def remove_properties(self, *keys: str) -> Self:
        """Remove table properties."""
        return self.alter(remove_properties=keys)

    def refs(self) -> dict[str, Ref]:
        """Return the branches and tags, by name."""
        return {entry["name"]: Ref._from_json(entry) for entry in _native.refs(self)}

    def create_branch(
        self,
        name: str,
        *,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: Time | None = None,
        replace: bool = False,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
    ) -> Self:
        """Start a branch at a snapshot, by default the handle's, or with `replace` move one there.

        `expire_snapshots` keeps its snapshots by the last two limits, and removes the branch once
        its head is older than `max_ref_age_ms`.
        """
        with self._write_lock:
            _native.create_ref(
                self,
                name,
                snapshot_id=snapshot_id,
                ref=ref,
                as_of=as_of,
                replace=replace,
                max_ref_age=_milliseconds(max_ref_age_ms),
                max_snapshot_age=_milliseconds(max_snapshot_age_ms),
                min_snapshots_to_keep=min_snapshots_to_keep,
            )
        return self

    def create_tag(
        self,
        name: str,
        *,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: Time | None = None,
        replace: bool = False,
        max_ref_age_ms: int | None = None,
    ) -> Self:
        """Name a snapshot, by default the handle's, and keep it until `max_ref_age_ms` old."""
        with self._write_lock:
            _native.create_ref(
                self,
                name,
                is_tag=True,
                snapshot_id=snapshot_id,
                ref=ref,
                as_of=as_of,
                replace=replace,
                max_ref_age=_milliseconds(max_ref_age_ms),
            )
        return self

    def fast_forward_branch(self, name: str, to_ref: str) -> Self:
        """Move a branch up to another, or raise `ValidationException` if it would lose commits."""
        with self._write_lock:
            _native.create_ref(self, name, ref=to_ref, fast_forward=True)
        return self

    def remove_branch(self, name: str) -> Self:
        """Remove a branch. Its snapshots stay until they expire."""
        with self._write_lock:
            _native.remove_ref(self, name, is_tag=False)
        return self

    def remove_tag(self, name: str) -> Self:
        """Remove a tag. Its snapshot stays until it expires."""
        with self._write_lock:
            _native.remove_ref(self, name, is_tag=True)
        return self

    def _roll_back(self, **options: object) -> Self:
        with self._write_lock:
            _native.rollback(self, **options)
        return self

    def rollback_to_snapshot(self, snapshot_id: int, *, branch: str | None = None) -> Self:
        """Move main, or `branch`, back to one of its ancestors."""
        return self._roll_back(snapshot_id=snapshot_id, branch=branch)

    def rollback_to_timestamp(self, as_of: Time) -> Self:
        """Move main back to the snapshot that it was at then."""
        return self._roll_back(as_of=as_of)

    def set_current_snapshot(
        self, snapshot_id: int | None = None, ref_name: str | None = None
    ) -> Self:
        """Move main to any snapshot, as to undo a rollback."""
        return self._roll_back(snapshot_id=snapshot_id, ref=ref_name, force=True)

    def expire_snapshots(
        self,
        *,
        older_than: Age | None = None,
        retain_last: int | None = None,
        snapshot_ids: Iterable[int] | None = None,
        dry_run: bool = False,
        threads: int | None = None,
    ) -> Expiry:
        """Remove old snapshots and refs, and delete the files that only they have reached.

        Args:
            older_than: A timedelta, a datetime or text such as "30d"; by default the table's
                `history.expire.max-snapshot-age-ms`, or five days.
            retain_last: The snapshots of each branch to keep however old they are.
            snapshot_ids: Instead, exactly these.
            dry_run: Only tell what would go.
            threads: By default one for each core.
        """
        ids = None if snapshot_ids is None else tuple(snapshot_ids)
        if ids == ():  # which the library would take for "by age"
            return Expiry([], [], [])
        with self._write_lock:
            report = _native.expire(
                self,
                older_than=age_text(older_than),
                retain_last=retain_last,
                snapshot_ids=ids,
                dry_run=dry_run,
                threads=threads,
            )
        return Expiry(list(map(int, report["snapshot_ids"])), report["refs"], report["files"])

    def orphans(
        self,
        *,
        older_than: Age | None = None,
        delete: bool = False,
        force: bool = False,
        dry_run: bool = False,
        threads: int | None = None,
    ) -> list[Orphan]:
        """List the files that nothing reaches, and with `delete` remove those old enough.

        That is three days. A shorter `older_than` needs `force`: it could hit a running writer.
        """
        with self._write_lock:
            report = _native.orphans(
                self,
                older_than=age_text(older_than),
                delete=delete,
                force=force,
                dry_run=dry_run,
                threads=threads,
            )
        for entry in report:
            entry["modified_at"] = datetime.fromisoformat(entry["modified_at"])
        return [Orphan(**entry) for entry in report]

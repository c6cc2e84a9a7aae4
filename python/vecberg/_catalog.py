"""Catalogs name tables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from typing import Any, TypeAlias

from vecberg import _native
from vecberg._arguments import Names, Path, Properties
from vecberg._files import Files
from vecberg._input import ArrowSchema, Data, export_schema, exported
from vecberg._table import Table
from vecberg.exceptions import NoSuchTableError, TableAlreadyExistsError


def vector_dimensions(vectors: Mapping[str, int | None] | Names) -> Mapping[str, int | None]:
    """Give vector columns that are only named no dimension."""
    given = vectors.values() if isinstance(vectors, Mapping) else [vectors]
    if any(getattr(value, "ndim", 0) > 1 for value in given):
        raise TypeError(
            "vectors names columns; give their values in the rows, as in "
            'rows={**frame, "emb": matrix}, vectors="emb"'
        )
    if isinstance(vectors, Mapping):
        return vectors
    return dict.fromkeys([vectors] if isinstance(vectors, str) else vectors)


class Catalog:
    """A set of tables, from `load_catalog`. Threads may share it."""

    def __init__(self, name: str | None, handle: object) -> None:
        self._name = name or "default"
        self._handle = handle

    def list_tables(self, namespace: str | None = None) -> list[str]:
        """Name the tables of a namespace, or of all, as sorted `namespace.table`."""
        return [entry["table"] for entry in _native.list_tables(self._handle, namespace)]

    def load_table(self, identifier: str) -> Table:
        """Open `namespace.table` at its latest snapshot, or raise `NoSuchTableError`."""
        return _native.load_table(self._handle, identifier)

    def table_exists(self, identifier: str) -> bool:
        """Tell whether the catalog has `namespace.table`."""
        try:
            self.load_table(identifier)
        except NoSuchTableError:
            return False
        return True

    def create_table(
        self,
        identifier: str,
        schema: ArrowSchema | None = None,
        *,
        rows: Data | None = None,
        vectors: Mapping[str, int | None] | Names = (),
        key: Names = (),
        partition_by: Names = (),
        types: Mapping[str, str] | None = None,
        properties: Properties | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Table:
        """Create `namespace.table`, and the namespace if it is new.

        Args:
            identifier: The table's name.
            schema: The columns; by default those of `rows`.
            rows: The first rows. If they are refused, no table is left.
            vectors: The columns that hold embeddings, with their dimensions. Names alone are
                enough for fixed-size lists, or if there are `rows`. The `vectors` of `read_files`
                need no naming.
            key: The columns that identify a row.
            partition_by: Such as "tenant", "day(ts)", "bucket(16, id)" or "truncate(3, sku)".
            types: Iceberg types that columns should have instead, as in {"amount": "int"}.
            properties: Table properties.
            threads: By default one for each core.
            memory_limit: In bytes; by default a quarter of the machine's memory.
        """
        from_files = dict.fromkeys(rows._vector_columns if isinstance(rows, Files) else ())
        vectors = {**from_files, **vector_dimensions(vectors)}
        shared: dict[str, Any] = {
            "schema": None if schema is None else export_schema(schema),
            "types": types,
            "threads": threads,
            "memory_limit": memory_limit,
        }
        reading = {"vector_columns": list(vectors), **shared}
        with nullcontext() if rows is None else exported(rows, **reading) as stream:
            return _native.create_table(
                self._handle,
                identifier,
                rows=stream,
                vectors=tuple(vectors.items()),
                key=key,
                partition_by=partition_by,
                properties=properties,
                **shared,
            )

    def create_table_if_not_exists(
        self, identifier: str, schema: ArrowSchema | None = None, **options: Any
    ) -> Table:
        """As `create_table`, but open the table if it exists: `rows` are then not added."""
        with suppress(NoSuchTableError):
            return self.load_table(identifier)
        with suppress(TableAlreadyExistsError):
            return self.create_table(identifier, schema, **options)
        return self.load_table(identifier)

    def register_table(self, identifier: str, metadata_location: Path) -> Table:
        """Enter an existing table in the catalog, by its current metadata file."""
        return _native.register_table(self._handle, identifier, os.fspath(metadata_location))

    def drop_table(self, identifier: str) -> None:
        """Remove a table from the catalog, and leave its files."""
        _native.drop_table(self._handle, identifier)

    def purge_table(self, identifier: str, *, dry_run: bool = False) -> list[str]:
        """Drop a table and delete its files, which it returns. A dry run does neither."""
        report = _native.drop_table(self._handle, identifier, purge=True, dry_run=dry_run)
        return list(report["files"])

    def __repr__(self) -> str:
        return f"<Catalog {self._name}>"


Setting: TypeAlias = Path | int | Mapping[str, "Setting"] | None


def _flatten(settings: Mapping[str, Setting], prefix: str = "") -> Iterator[tuple[str, Path | int]]:
    """Spell nested settings, such as `auth` and `ssl`, with dots."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def load_catalog(
    name: str | None = None, *, cache_bytes: int | None = None, **properties: Setting
) -> Catalog:
    """Find a catalog as PyIceberg does. Nothing is created until a table is.

    Args:
        name: A catalog of `.pyiceberg.yaml` or `PYICEBERG_CATALOG__*`, or the default one.
        cache_bytes: The memory for indexes and decoded pages, kept between searches; by default a
            quarter of the machine's.
        **properties: PyIceberg's keys, such as `warehouse` and `uri`. With none set anywhere, the
            tables are in `./warehouse`.
    """
    given = dict(_flatten(properties))
    return Catalog(name, _native.open_catalog(name=name, properties=given, cache_bytes=cache_bytes))

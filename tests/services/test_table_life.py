"""Evolution and clean-up, as Java's REST server and an object store take them."""

import uuid

import pytest
from support import ids_of, item_rows, table_files

import vecberg

ALL = {"older_than": "0s", "delete": True, "force": True}


def test_a_rest_catalog_takes_every_kind_of_change(iceberg_rest):
    catalog = vecberg.load_catalog(uri=iceberg_rest.uri)
    name = f"n{uuid.uuid4().hex}.items"
    table = catalog.create_table(
        name, rows=item_rows(0, 5), partition_by="day(ts)", properties={"format-version": 1}
    )
    table.alter(
        set_properties={"format-version": 2},
        rename_columns={"title": "name"},
        drop_partitions="day(ts)",
        add_partitions="bucket(2, id)",
    )
    table.alter(rename_columns={"name": "title"}, add_partitions="day(ts)")
    table.create_branch("trial").create_tag("first", max_ref_age_ms=1)
    for first in (5, 10, 15):
        table.append(item_rows(first, 5), branch="trial")
    table.fast_forward_branch("main", "trial").remove_branch("trial")
    table.rollback_to_snapshot(table.current_snapshot().parent_snapshot_id)
    expiry = table.expire_snapshots(older_than="0s")
    assert (len(expiry.snapshot_ids), expiry.refs, table.orphans()) == (3, ["first"], [])

    location = table.metadata_location
    catalog.drop_table(name)
    assert ids_of(catalog.register_table(name, location)) == list(range(15))
    catalog.purge_table(name)
    left = table_files(table.describe()["location"].removeprefix("file://"))
    assert [path for path in left if path.suffix != ".crc"] == []


def test_a_table_in_an_object_store_is_cleaned_up(s3_settings):
    catalog = vecberg.load_catalog(**s3_settings)
    table = catalog.create_table("shop.items", rows=item_rows(0, 10), vectors="emb")
    table.set_properties({"write.metadata.previous-versions-max": 1}).create_index()
    table.overwrite(item_rows(10, 5), overwrite_filter="id < 10")
    assert any(path.endswith(".parquet") for path in table.expire_snapshots(older_than="0s").files)
    assert {orphan.too_young for orphan in table.orphans()} == {True}
    assert all(orphan.path.endswith(".metadata.json") for orphan in table.orphans(**ALL))
    assert table.orphans() == []
    static = vecberg.Table.from_metadata(table.metadata_location, s3_settings)
    assert ids_of(static) == list(range(10, 15))

    catalog.purge_table("shop.items")
    assert catalog.create_table("shop.items", rows=item_rows(0, 1)).orphans() == []


def test_postgres_tells_of_second_names_and_borrowed_tables(postgres_uri, items, tmp_path):
    catalog = vecberg.load_catalog(uri=postgres_uri, warehouse=tmp_path / "mine")
    items.append(item_rows(500, 1))
    table = catalog.register_table("shop.items", items.metadata_location)
    catalog.register_table("shop.twin", items.metadata_location)
    with pytest.raises(vecberg.InvalidInputError, match="from outside the warehouse"):
        table.expire_snapshots(older_than="0s")
    table.set_properties({"gc.enabled": True})
    with pytest.raises(vecberg.InvalidInputError, match=r"also registered as shop\.twin"):
        table.expire_snapshots(older_than="0s")

"""Files as other engines write them, committed through PyIceberg."""

import json
import uuid
from datetime import date
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record
from pyiceberg.types import FloatType, ListType, LongType, StringType

import vecberg

PATH_ID, POSITION_ID = 2147483546, 2147483545
SCHEMA = pa.schema({"id": pa.int32(), "shop": pa.string()})


def with_ids(**columns):
    """Columns given as (field id, values)."""
    arrays = {name: pa.array(values) for name, (_, values) in columns.items()}
    fields = [
        pa.field(name, arrays[name].type, metadata={"PARQUET:field_id": str(number)})
        for name, (number, _) in columns.items()
    ]
    return pa.table(arrays, pa.schema(fields))


class Foreign:
    """A table to which any file can be added."""

    def __init__(self, catalog, pyiceberg_catalog, folder):
        self.catalog, self.folder = catalog, folder
        pyiceberg_catalog.create_namespace("t")
        self.table = pyiceberg_catalog.create_table("t.rows", SCHEMA)

    def write(self, rows, **options):
        path = self.folder / f"{uuid.uuid4()}.parquet"
        pq.write_table(rows, path, **options)
        return path

    def commit(
        self, path, row_count, content=DataFileContent.DATA, partition=(), spelling="", **members
    ):
        entry = DataFile.from_args(
            content=content,
            file_path=spelling + str(path),
            file_format=FileFormat(path.suffix[1:].upper()),
            partition=Record(*partition),
            record_count=row_count,
            file_size_in_bytes=path.stat().st_size,
            **members,
        )
        entry.spec_id = self.table.spec().spec_id
        with self.table.transaction() as change, change.update_snapshot().fast_append() as append:
            append.append_data_file(entry)
        if content != DataFileContent.DATA:
            self._relabel_newest_manifest()
        return path

    def _relabel_newest_manifest(self):
        """PyIceberg writes no manifests of deletes, but they differ only in this mark."""
        path = self.table.current_snapshot().manifest_list.removeprefix("file://")
        with open(path, "rb") as file:
            reader = fastavro.reader(file)
            manifests = list(reader)
        manifests[0]["content"] = 1
        with open(path, "wb") as file:
            fastavro.writer(file, reader.writer_schema, manifests)

    def add(self, ids, shop="a", partition=(), **options):
        rows = with_ids(id=(1, pa.array(ids, pa.int32())), shop=(2, [shop] * len(ids)))
        return self.commit(self.write(rows, **options), len(ids), partition=partition)

    def delete_positions(self, *places):
        paths, positions = zip(*sorted((str(path), row) for path, row in places), strict=True)
        rows = with_ids(file_path=(PATH_ID, paths), pos=(POSITION_ID, positions))
        return self.commit(self.write(rows), len(places), DataFileContent.POSITION_DELETES)

    def delete_keys(self, partition=(), **columns):
        rows, ids = with_ids(**columns), [number for number, _ in columns.values()]
        content = DataFileContent.EQUALITY_DELETES
        return self.commit(self.write(rows), len(rows), content, partition, equality_ids=ids)

    def scan(self, *arguments, **options):
        return self.catalog.load_table("t.rows").scan(*arguments, **options).to_arrow()

    def ids(self, *arguments, **options):
        return self.scan(*arguments, **options)["id"].to_pylist()


@pytest.fixture
def foreign(catalog, pyiceberg_catalog, tmp_path):
    return Foreign(catalog, pyiceberg_catalog, tmp_path)


def test_positions_count_from_the_start_of_the_file_when_row_groups_are_pruned(foreign):
    first = foreign.add(range(30), row_group_size=10)
    second = foreign.add(range(30, 33))
    foreign.delete_positions((first, 21), (first, 29), (second, 0), ("elsewhere.parquet", 22))
    assert foreign.ids("id >= 20") == [20, *range(22, 29), 31, 32]


def test_row_groups_that_cannot_match_are_not_read(foreign):
    path = foreign.add(range(30), row_group_size=10)
    chunk = pq.read_metadata(path).row_group(0).column(0)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert foreign.ids("id IN (15, 25)") == [15, 25]
    with pytest.raises(vecberg.VecbergError, match=path.name):
        foreign.ids("id = 5")


def test_equality_deletes_leave_five_of_fifty_thousand(foreign):
    foreign.add(range(50_000))
    foreign.delete_keys(id=(1, pa.array([i for i in range(50_000) if i % 10_000], pa.int32())))
    assert foreign.ids() == [0, 10_000, 20_000, 30_000, 40_000]


def test_equality_deletes_spare_newer_rows(foreign):
    for shop in "abc":
        foreign.delete_keys(id=(1, pa.array([1], pa.int32())))
        foreign.add([1, 2], shop)
    assert foreign.scan()["shop"].to_pylist() == ["a", "b", "c", "c"]


def test_equality_deletes_match_nulls_and_outlive_schema_changes(foreign):
    foreign.add([1, None, 3], "a")
    foreign.add([1, None, 3], "b")
    foreign.delete_keys(id=(1, pa.array([None, 1], pa.int32())), shop=(2, ["a", "b"]))
    with foreign.table.update_schema() as update:
        update.update_column("id", LongType()).delete_column("shop")
    assert foreign.ids() == [1, 3, None, 3]


def test_equality_deletes_see_the_default_of_a_column_that_was_dropped(foreign):
    foreign.add([1, 2])
    with foreign.table.update_schema() as update:
        update.add_column("kind", LongType(), default_value=7)
    kind = foreign.table.schema().find_field("kind").field_id
    foreign.delete_keys(id=(1, pa.array([1], pa.int32())), kind=(kind, [7]))
    assert foreign.ids() == [2]
    with foreign.table.update_schema() as update:
        update.delete_column("kind")
    assert foreign.ids() == [2]


def test_equality_deletes_keep_to_their_partition_unless_they_have_none(foreign):
    with foreign.table.update_spec() as update:
        update.add_identity("shop")
    foreign.add([1, 2], "a", ["a"])
    foreign.add([1, 2], "b", ["b"])
    foreign.delete_keys(["a"], id=(1, pa.array([1], pa.int32())))
    assert foreign.ids() == [2, 1, 2]
    with foreign.table.update_spec() as update:
        update.remove_field("shop")
    foreign.delete_keys(id=(1, pa.array([2], pa.int32())))
    assert foreign.scan().to_pylist() == [{"id": 1, "shop": "b"}]


def test_a_missing_delete_file_is_an_error_and_not_more_rows(foreign):
    deletes = foreign.delete_positions((foreign.add([1, 2]), 0))
    deletes.unlink()
    with pytest.raises(vecberg.VecbergError, match=deletes.name):
        foreign.ids()


def test_an_added_column_is_null_in_old_files(foreign):
    foreign.add([1])
    with foreign.table.update_schema() as update:
        update.add_column("brand", StringType())
    rows = with_ids(id=(1, pa.array([2, 3], pa.int32())), brand=(3, ["y", None]))
    foreign.commit(foreign.write(rows), 2)
    assert foreign.ids("brand != 'x'") == [2]
    assert foreign.ids("brand IS NULL") == [1, 3]


def test_a_column_left_to_the_partition_is_filled_in(foreign):
    with foreign.table.update_spec() as update:
        update.add_identity("shop")
    rows = with_ids(id=(1, pa.array([1], pa.int32())))
    foreign.commit(foreign.write(rows), 1, partition=["a"])
    assert foreign.scan("shop LIKE '%a' OR id * 2 = 0").to_pylist() == [{"id": 1, "shop": "a"}]


def test_files_without_ids_are_read_through_the_name_mapping(foreign):
    foreign.table.add_files([str(foreign.write(pa.table({"id": [1], "shop": ["a"]}, SCHEMA)))])
    with foreign.table.update_schema() as update:
        update.rename_column("shop", "store")
    assert foreign.scan("store = 'a'").to_pylist() == [{"id": 1, "store": "a"}]
    foreign.table.transaction().remove_properties(
        "schema.name-mapping.default"
    ).commit_transaction()
    with pytest.raises(vecberg.VecbergError, match="no field ids"):
        foreign.ids()


def test_avro_files_are_read_by_field_id(foreign):
    fields = [
        {"name": "dropped", "type": {"type": "int", "logicalType": "date"}, "field-id": 9},
        {"name": "old_name", "type": ["null", "int"], "field-id": 1},
    ]
    path = foreign.folder / "rows.avro"
    with path.open("wb") as file:
        rows = ({"dropped": date.min, "old_name": i} for i in range(70_000))
        fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows)
    foreign.delete_positions((foreign.commit(path, 70_000), 69_998))
    assert foreign.ids("id > 69996 AND shop IS NULL") == [69_997, 69_999]
    assert foreign.scan("id > 69996", selected_fields="_pos")["_pos"].to_pylist() == [
        69_997,
        69_999,
    ]
    foreign.commit(path.rename(path.with_stem("short")), 70_001, lower_bounds={1: bytes(4)})
    path.write_bytes(path.with_stem("short").read_bytes())
    with pytest.raises(vecberg.VecbergError, match="70000 rows, but its manifest says 70001"):
        foreign.ids()


@pytest.mark.parametrize(
    ("suffix", "members", "refusal"),
    [(".orc", {}, "ORC"), (".parquet", {"key_metadata": b"key"}, "encryption")],
)
def test_what_is_unsupported_is_refused_only_when_it_is_needed(foreign, suffix, members, refusal):
    foreign.add([1])
    path = foreign.folder / f"other{suffix}"
    path.write_bytes(b"unreadable")
    foreign.commit(path, 1, lower_bounds={1: (5).to_bytes(4, "little")}, **members)
    assert foreign.ids("id < 5") == foreign.ids(limit=1) == [1]
    with pytest.raises(vecberg.VecbergError, match=f"{path.name}: {refusal}.*not supported"):
        foreign.ids()


@pytest.mark.parametrize("threads", [1, 4])
def test_rows_keep_their_order_across_files_and_row_groups(foreign, threads):
    for first in range(0, 400_000, 100_000):
        foreign.add(range(first, first + 100_000), row_group_size=1000 + first)
    rows = foreign.scan(
        "id % 3 = 0", selected_fields=["id", "_pos"], threads=threads, memory_limit=1
    )
    assert rows["id"].to_pylist() == list(range(0, 400_000, 3))
    assert rows["_pos"].to_pylist() == [i % 100_000 for i in range(0, 400_000, 3)]


@pytest.mark.parametrize("spelling", ["", "file:", "file://", "file://localhost"])
def test_a_path_is_taken_literally_in_any_spelling(foreign, spelling):
    path = foreign.write(with_ids(id=(1, pa.array([1, 2], pa.int32()))))
    path = foreign.commit(path.rename(path.with_stem("a%2Fb #c?")), 2, spelling=spelling)
    foreign.delete_positions((spelling + str(path), 0))
    assert foreign.ids() == [2]


def test_search_and_upkeep_work_on_avro_files_under_equality_deletes(foreign):
    with foreign.table.update_schema() as update:
        update.add_column("emb", ListType(4, FloatType(), element_required=False))
    emb = {"type": "array", "items": ["null", "float"], "element-id": 4}
    fields = [
        {"name": "id", "type": "int", "field-id": 1},
        {"name": "emb", "type": emb, "field-id": 3},
    ]
    path = foreign.folder / "rows.avro"
    with path.open("wb") as file:
        rows = ({"id": i, "emb": [i, 0]} for i in range(300))
        fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows)
    foreign.commit(path, 300)
    foreign.delete_keys(id=(1, pa.array([0], pa.int32())))
    table = foreign.catalog.load_table("t.rows")
    table.delete("id = 2")
    for step in (table.refresh, lambda: table.create_index("emb"), table.optimize):
        step()
        assert table.search([0, 0], k=3, column="emb").to_numpy("id").tolist() == [1, 3, 4]
    table.optimize(purge_deleted=True)
    assert table.current_snapshot().summary["total-records"] == "298"
    assert table.scan("id < 4").to_arrow()["id"].to_pylist() == [1, 3]


def edit_metadata(table, edit):
    """Changes the current metadata file in place, in ways that no engine here offers."""
    path = Path(table.metadata_location.removeprefix("file://"))
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))


def test_partitions_of_an_unknown_transform_are_read_but_never_rewritten(foreign):
    with foreign.table.update_spec() as update:
        update.add_identity("shop")
    foreign.add([1, 2], "a", ["a"])
    foreign.add([1, 3], "b", ["b"])
    readable = foreign.table.current_snapshot()
    foreign.delete_keys(["a"], id=(1, pa.array([1], pa.int32())))
    unreadable = foreign.table.current_snapshot()
    foreign.table.manage_snapshots().rollback_to_snapshot(readable.snapshot_id).commit()
    with foreign.table.update_spec() as update:
        update.remove_field("shop")

    def obscure(document):
        document["partition-specs"][1]["fields"][0]["transform"] = "soundex"
        document["properties"]["commit.manifest.min-count-to-merge"] = "2"

    edit_metadata(foreign.table, obscure)
    table = foreign.catalog.load_table("t.rows")
    table.append(pa.table({"id": [4], "shop": ["c"]}))
    assert (foreign.ids(), table.optimize()) == ([1, 2, 1, 3, 4], [])
    kept = foreign.table.refresh().current_snapshot().manifests(foreign.table.io)
    assert set(readable.manifests(foreign.table.io)) < set(kept)
    with pytest.raises(vecberg.VecbergError, match="soundex"):
        table.delete("id = 2")
    with pytest.raises(vecberg.VecbergError, match="soundex"):
        foreign.ids(snapshot_id=unreadable.snapshot_id)


def test_no_file_claims_the_tables_sort_order(foreign):
    with foreign.table.update_sort_order() as update:
        update.asc("id", IdentityTransform())
    foreign.add([1, 2])
    table = foreign.catalog.load_table("t.rows")
    for write in (lambda: table.append(pa.table({"id": [9, 0]})), table.optimize):
        write()
        files = [task.file for task in foreign.table.refresh().scan().plan_files()]
        assert [file.sort_order_id for file in files] == [None] * len(files)
        for file in files:
            assert (
                not pq.read_metadata(file.file_path.removeprefix("file://"))
                .row_group(0)
                .sorting_columns
            )
    assert (len(files), foreign.table.sort_order().order_id) == (1, 1)


def test_a_struct_with_a_write_default_is_not_written_as_null(catalog):
    rows = pa.table({"id": [1], "point": [{"x": 1}]})
    table = catalog.create_table("t.rows", rows=rows, properties={"format-version": 3})
    edit_metadata(
        table, lambda document: document["schemas"][0]["fields"][1].update({"write-default": {}})
    )
    with pytest.raises(vecberg.VecbergError, match='"point" has a default'):
        catalog.load_table("t.rows").append(rows.select(["id"]))

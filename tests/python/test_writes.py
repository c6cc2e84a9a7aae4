"""Deletes, updates, upserts, overwrites and transactions, with one writer."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import by_id, item_rows, table_files, vector_column, vectors

from vecberg import InvalidInputError

LAYOUTS = {
    "v1": {"format-version": 1},
    "v2": {},
    "v3": {"format-version": 3},
    "v2 rewriting": {
        f"write.{kind}.mode": "copy-on-write" for kind in ("delete", "update", "merge")
    },
}


def stock_rows(ids, units=10):
    ids = list(ids)
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "shop": pa.array([f"s{i % 2}" for i in ids], pa.string()),
            "units": pa.array([units] * len(ids), pa.int32()),
        }
    )


def make_stock(catalog, properties=None):
    return catalog.create_table(
        "shop.stock",
        rows=stock_rows(range(10)),
        key="id",
        partition_by="shop",
        properties=properties or {},
    )


@pytest.fixture(params=LAYOUTS)
def stock(request, catalog):
    return make_stock(catalog, LAYOUTS[request.param])


@pytest.fixture
def units(pyiceberg_catalog):
    """Each id's units, on which both engines must agree."""

    def read(table):
        rows = by_id(table.scan().to_arrow())
        assert by_id(pyiceberg_catalog.load_table(table.name()).scan().to_arrow()) == rows
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row["units"] for row in rows}

    return read


def tens(*ids):
    return dict.fromkeys(ids, 10)


def totals(table):
    summary = table.current_snapshot().summary
    return int(summary["total-data-files"]), int(summary["total-delete-files"])


def test_deletes_add_up_and_earlier_snapshots_keep_their_rows(stock, units):
    first = stock.current_snapshot().snapshot_id
    assert stock.delete("id IN (2, 3)").deleted_rows == 2
    assert stock.delete("id <= :top", params={"top": 4}).deleted_rows == 3
    assert units(stock) == tens(5, 6, 7, 8, 9)
    assert len(stock.scan(snapshot_id=first).to_arrow()) == 10


def test_a_write_that_matches_nothing_commits_nothing(stock, warehouse):
    files = table_files(warehouse)
    assert stock.delete("id = 99").snapshot_id is None
    assert stock.update("id = 99", set=lambda rows: 1 / 0).snapshot_id is None
    assert stock.upsert(stock_rows([])).snapshot_id is None
    assert table_files(warehouse) == files


@pytest.mark.parametrize("layout", ["v2", "v3"])
def test_a_file_has_one_delete_file_which_goes_with_it(catalog, layout):
    stock = make_stock(catalog, LAYOUTS[layout])
    for id_ in (0, 2, 4):
        stock.delete(f"id = {id_}")
        assert totals(stock) == (2, 1)
    stock.delete("id IN (6, 8)")
    assert totals(stock) == (1, 0)


@pytest.mark.parametrize("layout", ["v1", "v2 rewriting"])
def test_rewriting_leaves_no_delete_files(catalog, layout):
    stock = make_stock(catalog, LAYOUTS[layout])
    stock.delete("id = 0")
    stock.update("id = 1", set="units = 0")
    stock.upsert(stock_rows([2]))
    assert totals(stock)[1] == 0


def test_deletion_vectors_absorb_the_position_deletes_of_version_2(catalog, units):
    stock = make_stock(catalog)
    stock.delete("id = 0")
    stock.set_properties({"format-version": 3})
    stock.delete("id = 2")
    assert totals(stock) == (2, 1)
    assert units(stock) == tens(1, 3, 4, 5, 6, 7, 8, 9)


def test_whole_files_are_deleted_unread(stock, warehouse, units):
    for path in warehouse.rglob("shop=s0/*.parquet"):
        path.unlink()
    assert stock.delete("shop = 's0'").deleted_rows == 5
    assert units(stock) == tens(1, 3, 5, 7, 9)


def test_an_update_may_move_rows_to_another_partition(stock, units):
    commit = stock.update("id < 2", set="units = units + :n, shop = 'new'", params={"n": 5})
    assert (commit.rows_updated, commit.rows_inserted) == (2, 0)
    assert units(stock) == tens(*range(10)) | {0: 15, 1: 15}
    assert len(stock.scan(row_filter="shop = 'new'").to_arrow()) == 2


def test_an_update_takes_a_function_of_the_matching_rows(stock, units):
    def double(rows):
        return rows.to_pandas().assign(units=lambda frame: frame.units * 2)

    stock.update("id >= 8", set=double)
    assert units(stock) == tens(*range(10)) | {8: 20, 9: 20}


def test_an_upsert_replaces_and_inserts(stock, units):
    commit = stock.upsert(stock_rows([8, 9, 10], units=1))
    assert (commit.rows_updated, commit.rows_inserted) == (2, 1)
    assert units(stock) == tens(*range(8)) | {8: 1, 9: 1, 10: 1}


def test_an_upsert_matches_all_of_its_columns_together(stock):
    rows = [{"id": 0, "shop": "s1", "units": 1}, {"id": 1, "shop": "s0", "units": 1}]
    assert stock.upsert(rows, join_cols=["id", "shop"]).deleted_rows == 0
    assert stock.upsert(rows, join_cols=["id", "shop"]).deleted_rows == 2


def test_an_overwrite_replaces_only_what_its_filter_matches(stock, units):
    stock.overwrite(stock_rows([0, 20], units=1), "shop = 's0' AND id < 8")
    assert units(stock) == tens(1, 3, 5, 7, 8, 9) | {0: 1, 20: 1}
    stock.overwrite(stock_rows([5]), all=True)
    assert units(stock) == tens(5)


def test_a_transaction_is_one_snapshot_whose_steps_see_each_other(stock, catalog, units):
    with stock.transaction(snapshot_properties={"job": "nightly"}) as tx:
        tx.delete("id >= 2")
        tx.append(stock_rows(range(20, 26)))
        tx.update("id > 0", set="units = units + 1")
        tx.upsert(stock_rows([21, 30], units=5))
        tx.delete("id = 22")
        tx.overwrite(stock_rows([23], units=0), "id IN (23, 24)")
        assert units(catalog.load_table("shop.stock")) == tens(*range(10))
    assert units(stock) == {0: 10, 1: 11, 20: 11, 21: 5, 23: 0, 25: 11, 30: 5}
    assert [s.snapshot_id for s in stock.snapshots()[1:]] == [tx.result.snapshot_id]
    assert stock.current_snapshot().summary["job"] == "nightly"


def test_files_that_a_transaction_makes_useless_are_removed(stock, warehouse):
    files = table_files(warehouse)
    with stock.transaction() as tx:
        tx.append(stock_rows([20, 21]))
        tx.delete("id >= 20")
    assert tx.result.snapshot_id is None
    assert table_files(warehouse) == files


def test_a_transaction_that_raises_or_is_forgotten_leaves_nothing(stock, warehouse):
    files = table_files(warehouse)
    tx = stock.transaction()
    tx.append(stock_rows([20]))
    with pytest.raises(ZeroDivisionError), tx:
        tx.update("id = 1", set=lambda rows: 1 / 0)
    stock.transaction().append(stock_rows([20]))
    assert table_files(warehouse) == files
    with pytest.raises(InvalidInputError, match="has ended"):
        tx.delete("id = 1")


def test_a_transaction_cannot_commit_after_a_failed_step(stock, units):
    tx = stock.transaction()
    tx.delete("id = 1")
    with pytest.raises(InvalidInputError):
        tx.append([{"id": None}])
    with pytest.raises(InvalidInputError, match="step that failed"):
        tx.commit_transaction()
    assert units(stock) == tens(*range(10))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_remove_its_parents_staged_files(catalog, units):
    stock = make_stock(catalog)
    with stock.transaction() as tx:
        tx.append(stock_rows([10]))
        if (child := os.fork()) == 0:
            tx.abort()
            os._exit(0)
        os.waitpid(child, 0)
    assert units(stock) == tens(*range(11))


REFUSED = {
    "either a filter, or all=True": lambda t: t.delete(),
    "a filter, or all=True": lambda t: t.overwrite(stock_rows([1]), "id = 1", all=True),
    "unit": lambda t: t.delete("unit = 1"),
    "row 3: an earlier row has the same key": lambda t: t.upsert(stock_rows([1, 2, 1])),
    '"units" is missing': lambda t: t.upsert(stock_rows([1]).drop_columns("units")),
    '"shop" is missing': lambda t: t.update("id = 1", set=lambda rows: rows.drop_columns("shop")),
    'row 1: the key column "shop" is null': lambda t: t.upsert(
        [{"id": 1, "shop": None, "units": 1}], join_cols="shop"
    ),
    "units": lambda t: t.update(set="units = units * 1000000000", all=True),
    '"id"': lambda t: t.update("id = 1", set="id = NULL"),
    "a write is running": lambda t: t.update("id = 1", set=lambda rows: t.append(rows)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_write_names_the_cause_and_leaves_nothing(catalog, warehouse, message):
    stock = make_stock(catalog)
    files = table_files(warehouse)
    with pytest.raises(InvalidInputError, match=message):
        REFUSED[message](stock)
    assert table_files(warehouse) == files


def test_an_upsert_needs_a_key_that_is_no_float(items):
    with pytest.raises(InvalidInputError, match="has no key"):
        items.upsert(item_rows(0, 1))
    with pytest.raises(InvalidInputError, match="cannot be a key"):
        items.upsert(item_rows(0, 1), join_cols="emb")


def test_an_update_cannot_store_a_vector_of_another_length(items):
    with pytest.raises(InvalidInputError, match="2 values"):
        items.update("id = 1", set="emb = :v", params={"v": [1.0, 2.0]})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_search_finds_a_row_only_by_its_latest_vector(catalog, layout):
    items = catalog.create_table(
        "shop.items", rows=item_rows(0, 500), vectors="emb", key="id", properties=LAYOUTS[layout]
    )
    items.create_index()
    old, new = vectors(500)[7], vectors(1, seed=99)
    items.upsert(item_rows(7, 1).set_column(3, "emb", vector_column(new)))
    items.delete("id = 8")
    hits = items.search(new[0], k=500)
    found = hits.to_numpy("id").tolist()
    assert (hits.mode, found[0], sorted(found)) == ("index", 7, [*range(8), *range(9, 500)])
    assert items.search(old, k=1).to_numpy("id")[0] != 7


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_rows_keep_their_lineage_in_version_3(catalog, mode):
    stock = make_stock(catalog, {"format-version": 3, "write.update.mode": mode})

    def lineage():
        fields = ["id", "_row_id", "_last_updated_sequence_number"]
        return [tuple(row.values()) for row in by_id(stock.scan(selected_fields=fields).to_arrow())]

    before = lineage()
    stock.update("id = 4", set="units = 0")
    assert lineage() == [(id_, row_id, 2 if id_ == 4 else 1) for id_, row_id, _ in before]
    stock.append(stock_rows([10]))
    assert len({row_id for _, row_id, _ in lineage()}) == 11


def test_position_deletes_are_sorted_and_name_one_file(catalog, warehouse):
    table = catalog.create_table("shop.many", rows={"id": range(20_000)})
    table.delete("id >= 10000 OR id = 5")
    (path,) = warehouse.rglob("*-deletes.parquet")
    deletes = pq.read_table(path)
    assert deletes["pos"].to_pylist() == [5, *range(10_000, 20_000)]
    assert len(deletes["file_path"].unique()) == 1


def test_a_repeated_write_with_an_idempotency_key_does_nothing(stock, catalog, warehouse, units):
    stale = catalog.load_table("shop.stock")

    def write(table, amount=1):
        with table.transaction(idempotency_key="job-1") as tx:
            tx.update("id = 1", set="units = units + :n", params={"n": amount})
            tx.overwrite(stock_rows([2], units=0), "id = 2")
        return tx.result

    first = write(stock)
    files = table_files(warehouse)
    again = write(stale)
    assert (again.repeated, again.snapshot_id, again.added_rows) == (True, first.snapshot_id, 0)
    with pytest.raises(InvalidInputError, match="job-1"):
        write(stock, amount=2)
    assert table_files(warehouse) == files
    assert units(stock) == tens(*range(10)) | {1: 11, 2: 0}


def test_the_commands_write_and_report(catalog, cli, tmp_path, units):
    stock = make_stock(catalog)
    first = stock.current_snapshot().snapshot_id
    (tmp_path / "rows.csv").write_text("id,shop,units\n1,s1,1\n10,s0,1\n")
    assert "2 rows into shop.stock (1 replaced)" in cli("upsert", "shop.stock", "rows.csv").stdout
    assert (
        "Updated 1 row" in cli("update", "shop.stock", "--set=units = 7", "--where=id = 2").stdout
    )
    assert cli.json("delete", "shop.stock", "--where", "id BETWEEN 3 AND 9")["deleted_rows"] == 7
    assert units(stock.refresh()) == {0: 10, 1: 1, 2: 7, 10: 1}

    assert "--all" in cli("delete", "shop.stock", status=2).stderr
    overwrite = ["overwrite", "shop.stock", "rows.csv", "--all", "--idempotency-key", "k"]
    assert "read the rows again" in cli(*overwrite, "--based-on", first, status=3).stderr
    assert "Replaced 4 rows" in cli(*overwrite).stdout
    assert "Nothing to do" in cli(*overwrite).stdout
    assert units(stock.refresh()) == {1: 1, 10: 1}


def test_compaction_rewrites_another_engines_slow_vector_pages_once(catalog, pyiceberg_catalog):
    rows = item_rows(0, 500)
    items = catalog.create_table("shop.items", rows.schema, vectors={"emb": 16})
    theirs = pyiceberg_catalog.load_table("shop.items")
    theirs.append(rows)
    items.optimize()
    (task,) = theirs.refresh().scan().plan_files()
    footer = pq.read_metadata(task.file.file_path.removeprefix("file://"))
    assert footer.row_group(0).column(3).compression == "UNCOMPRESSED"
    assert by_id(theirs.scan().to_arrow()) == by_id(rows)
    items.optimize()
    assert [snapshot.operation for snapshot in items.snapshots()] == ["append", "replace"]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_row_counts_leave_out_deleted_rows(catalog, version):
    table = catalog.create_table(
        "a.b", rows={"id": list(range(10))}, key="id", properties={"format-version": version}
    )
    table.delete("id = 1")
    table.delete("id = 2")
    table.upsert({"id": [3, 10]})
    assert [snapshot.total_rows for snapshot in table.snapshots()] == [10, 9, 8, 9]
    assert table.describe()["rows"] == 9

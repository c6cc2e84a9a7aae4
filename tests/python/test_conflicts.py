"""Histories of several writers. `foreign` is PyIceberg, which rewrites the files it changes."""

import contextlib
import multiprocessing
import time

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.exceptions import ValidationException as ForeignConflict
from support import table_files

import vecberg
from vecberg import ValidationException

SCHEMA = pa.schema([pa.field("name", pa.string(), nullable=False), ("value", pa.int64())])
NAME = "lake.counters"


def rows(**values):
    return pa.table({"name": list(values), "value": list(values.values())}, SCHEMA)


def read(table, row_filter=None, **options):
    found = table.scan(row_filter=row_filter, **options).to_pylist()
    assert len({row["name"] for row in found}) == len(found)
    return {row["name"]: row["value"] for row in found}


@pytest.fixture
def mine(catalog):
    """One file, which holds a = 1, b = 2 and c = 3."""
    return catalog.create_table(NAME, rows=rows(a=1, b=2, c=3), key="name")


@pytest.fixture
def other(catalog, mine):
    return catalog.load_table(NAME)


@pytest.fixture
def latest(catalog):
    return lambda: read(catalog.load_table(NAME))


class Foreign:
    def __init__(self, catalog):
        self.table = lambda: catalog.load_table(NAME)

    def write(self, **values):
        for name, value in values.items():
            self.table().overwrite(rows(**{name: value}), f"name = '{name}'")

    def expire(self):
        table = self.table()
        old = [s.snapshot_id for s in table.snapshots() if s != table.current_snapshot()]
        table.maintenance.expire_snapshots().by_ids(old).commit()


@pytest.fixture
def foreign(pyiceberg_catalog):
    return Foreign(pyiceberg_catalog)


REPLACE_A = {
    "overwrite": lambda table, value, **o: table.overwrite(rows(a=value), "name = 'a'", **o),
    "upsert": lambda table, value, **o: table.upsert(rows(a=value), **o),
}


@pytest.fixture(params=REPLACE_A)
def replace_a(request):
    return REPLACE_A[request.param]


BETWEEN = {
    "nothing": lambda table: None,
    "refresh": lambda table: table.refresh(),
    "append": lambda table: table.append(rows(d=4)),
    "update of the row": lambda table: table.update("name = 'a'", set="value = value"),
    "scan of another row": lambda table: read(table.refresh(), "name = 'b'"),
    "scan that stops before it": lambda table: read(table.refresh(), limit=1),
    "scan that is never read": lambda table: table.refresh().scan(),
    "time travel": lambda t: read(t.refresh(), snapshot_id=t.current_snapshot().snapshot_id),
}


@pytest.mark.parametrize("between", BETWEEN)
def test_a_stale_value_is_refused_until_it_is_read_again(mine, foreign, latest, replace_a, between):
    read(mine, "name = 'a'")
    foreign.write(a=5)
    BETWEEN[between](mine)
    for _ in range(2):
        with pytest.raises(
            ValidationException, match=r"changed 1 of its rows.*read the rows again"
        ):
            replace_a(mine, 2)
    replace_a(mine, read(mine, "name = 'a'")["a"] + 1)
    assert latest()["a"] == 6


def test_a_search_moves_no_base(items, pyiceberg_catalog):
    row = items.scan(row_filter="id = 7").to_arrow()
    pyiceberg_catalog.load_table("shop.items").overwrite(
        row.set_column(1, "title", [["new"]]), "id = 7"
    )
    assert items.refresh().search(row["emb"][0].as_py(), k=1).to_pylist()[0]["title"] == "new"
    with pytest.raises(ValidationException):
        items.overwrite(row, "id = 7")


def test_writers_of_different_rows_in_one_file_both_succeed(mine, foreign, latest, replace_a):
    read(mine)
    foreign.write(b=20)
    replace_a(mine, 10)
    foreign.write(c=30)
    replace_a(mine, 11)
    assert latest() == {"a": 11, "b": 20, "c": 30}


def test_a_refused_write_leaves_no_file(mine, other, warehouse, replace_a):
    read(mine)
    other.delete("name = 'a'")
    files = table_files(warehouse)
    with pytest.raises(ValidationException, match="deleted 1 of its rows"):
        replace_a(mine, 2)
    assert table_files(warehouse) == files


def test_a_row_that_left_the_scans_filter_is_a_conflict(mine, other, replace_a):
    read(mine, "value < 2")
    other.update("name = 'a'", set="value = 100")
    with pytest.raises(ValidationException):
        replace_a(mine.refresh(), 2)


def test_a_scan_moves_the_bases_of_just_the_rows_that_now_match(mine, other, latest, replace_a):
    read(mine, "value < 2")
    other.update("name = 'a'", set="value = 100")
    assert read(mine.refresh(), "value < 2") == {}
    with pytest.raises(ValidationException):
        replace_a(mine, 2)
    replace_a(mine, read(mine, "value > 50")["a"] + 1)
    assert latest()["a"] == 101


def test_a_row_keeps_its_base_when_the_handle_moves_it_out_of_the_filter(mine, other, replace_a):
    read(mine, "value < 2")
    other.upsert(rows(b=20))
    mine.update("name = 'a'", set="value = 50")
    other.upsert(rows(a=100))
    with pytest.raises(ValidationException):
        replace_a(mine.refresh(), 2)


def test_a_row_that_a_scan_passed_over_has_no_base(mine, other, latest):
    read(mine, "value < 2")
    other.upsert(rows(b=0))
    mine.upsert(rows(b=5))
    assert latest()["b"] == 5


def test_a_row_that_was_changed_back_is_no_conflict(mine, other, latest, replace_a):
    read(mine)
    other.upsert(rows(a=5))
    other.upsert(rows(a=1))
    replace_a(mine, 2)
    assert latest()["a"] == 2


def test_a_rollback_is_a_change_like_any_other(mine, other, replace_a):
    first = mine.current_snapshot().snapshot_id
    other.upsert(rows(a=5))
    read(mine.refresh())
    other.rollback_to_snapshot(first)
    with pytest.raises(ValidationException):
        replace_a(mine, 6)


def test_a_limited_scan_gives_a_base_to_just_the_rows_it_returned(mine, other, latest):
    assert read(mine, limit=1) == {"a": 1}
    other.update("name != 'c'", set="value = value * 10")
    mine.upsert(rows(b=0))
    with pytest.raises(ValidationException):
        mine.upsert(rows(a=2))
    assert read(mine, "value > 2", limit=2) == {"c": 3, "a": 10}
    mine.upsert(rows(a=11))
    assert latest() == {"a": 11, "b": 0, "c": 3}


def test_a_scan_after_a_step_does_not_vouch_for_it(mine, other):
    value = read(mine)["a"]
    tx = mine.transaction()
    tx.upsert(rows(a=value + 1))
    other.upsert(rows(a=5))
    read(mine.refresh())
    with pytest.raises(ValidationException):
        tx.commit_transaction()


def test_forgotten_scans_still_protect_their_rows(mine, other):
    read(mine, "name = 'a'")
    other.upsert(rows(a=5))
    mine.refresh()
    for i in range(1100):
        read(mine, f"name = 'x{i}'")
    with pytest.raises(ValidationException):
        mine.upsert(rows(a=2))
    mine.upsert(rows(a=read(mine, "name = 'a'")["a"] + 1))


def test_an_unread_row_has_the_handles_snapshot_as_base_only_for_overwrite(mine, other, latest):
    other.upsert(rows(a=5))
    with pytest.raises(ValidationException):
        mine.overwrite(rows(a=2), "name = 'a'")
    other.upsert(rows(a=6))
    mine.upsert(rows(a=7))
    assert latest()["a"] == 7


def test_based_on_takes_the_place_of_scans(mine, other, latest, replace_a):
    first = mine.current_snapshot().snapshot_id
    read(mine)
    second = other.upsert(rows(a=5)).snapshot_id
    replace_a(mine, 6, based_on=second)
    read(mine)
    for write in (
        lambda: replace_a(mine, 7, based_on=first),
        lambda: mine.delete("name = 'a'", based_on=first),
        lambda: mine.update("name = 'a'", set="value = 0", based_on=first),
    ):
        with pytest.raises(ValidationException, match=str(first)):
            write()
    mine.delete("name = 'b'", based_on=first)
    assert latest() == {"a": 6, "c": 3}


def test_an_expired_base_is_a_conflict_for_its_own_rows(mine, foreign, latest, replace_a):
    read(mine, "name = 'a'")
    foreign.write(b=20)
    foreign.expire()
    with pytest.raises(ValidationException, match="expired"):
        replace_a(mine, 2)
    mine.upsert(rows(c=30))
    replace_a(mine, read(mine, "name IN ('a', 'b')")["a"] + 1)
    assert latest() == {"a": 2, "b": 20, "c": 30}


def test_a_handle_whose_files_have_expired_conflicts_or_goes_on(catalog, mine, other, latest):
    second = catalog.load_table(NAME)
    other.overwrite(rows(a=5, b=2), all=True)
    other.expire_snapshots(older_than="0s", retain_last=1)
    with pytest.raises(ValidationException, match="expired"):
        mine.overwrite(rows(a=2), "name = 'a'")
    with second.transaction() as tx:
        tx.delete("name = 'b'")
    assert latest() == {"a": 5}


def test_own_commits_are_no_conflict_even_once_expired(mine, foreign, latest, replace_a):
    read(mine)
    replace_a(mine, 2)
    replace_a(mine, 3)
    foreign.expire()
    replace_a(mine, 4)
    assert latest()["a"] == 4


def test_snapshot_isolation_lets_an_overwrite_pass_over_added_rows_only(mine, other, latest):
    other.append(rows(d=4))
    with pytest.raises(ValidationException, match="added 1 of its rows"):
        mine.overwrite(rows(z=0), "value > 2")
    mine.set_properties(
        {f"write.{kind}.isolation-level": "snapshot" for kind in ("update", "merge")}
    )
    read(mine)
    other.append(rows(e=5))
    with pytest.raises(ValidationException):
        mine.upsert(rows(e=0))
    mine.overwrite(rows(z=0), "value > 2")
    other.upsert(rows(a=-1))
    with pytest.raises(ValidationException):
        mine.overwrite(rows(a=0), "name = 'a'")
    assert latest() == {"a": -1, "b": 2, "z": 0}


def test_appends_to_an_empty_table_both_land(catalog, latest):
    table = catalog.create_table(NAME, SCHEMA)
    with table.transaction() as tx:
        tx.append(rows(a=1))
        catalog.load_table(NAME).append(rows(b=2))
    assert (tx.result.retries, latest()) == (1, {"a": 1, "b": 2})


def test_racing_upserts_of_a_new_key_leave_one_row(mine, other, latest):
    with mine.transaction() as tx:
        tx.upsert(rows(k=1))
        other.upsert(rows(k=2))
    assert latest() == {"a": 1, "b": 2, "c": 3, "k": 1}


def test_a_delete_follows_its_row_into_a_rewritten_file(mine, foreign, latest):
    with mine.transaction() as tx:
        tx.delete("name = 'a'")
        foreign.write(b=20)
    assert latest() == {"b": 20, "c": 3}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_racing_deletes_from_one_file_both_hold(catalog, latest, version):
    properties = {"format-version": version}
    table = catalog.create_table(NAME, rows=rows(a=1, b=2, c=3), properties=properties)
    with table.transaction() as tx:
        tx.delete("name = 'a' OR name = 'late'")
        catalog.load_table(NAME).delete("name = 'b'")
        catalog.load_table(NAME).append(rows(late=4))
    assert latest() == {"c": 3}


def test_an_update_is_redone_only_if_its_rows_have_changed(mine, other, latest):
    seen = []
    races = [lambda: other.upsert(rows(a=10)), lambda: other.upsert(rows(b=20))]

    def increment(old):
        seen.append(old["value"][0].as_py())
        races.pop(0)()
        return rows(a=seen[-1] + 1)

    assert mine.update("name = 'a'", set=increment).retries == 2
    assert (seen, latest()) == ([1, 10], {"a": 11, "b": 20, "c": 3})


def test_an_update_keeps_the_values_of_a_column_added_meanwhile(mine, other, foreign):
    def increment(old):
        if "note" not in old.column_names:
            with foreign.table().update_schema() as schema:
                schema.union_by_name(pa.schema([("note", pa.string())]))
            other.update(set="note = 'kept'", all=True)
        return old.set_column(1, "value", [[2]])

    mine.update("name = 'a'", set=increment)
    assert mine.scan(row_filter="name = 'a'").to_pylist() == [
        {"name": "a", "value": 2, "note": "kept"}
    ]


def test_a_branch_has_its_own_bases(mine, other, replace_a):
    mine.create_branch("trial")
    read(mine, ref="trial")
    other.upsert(rows(a=5), branch="trial")
    read(mine.refresh())
    replace_a(mine, 2)
    with pytest.raises(ValidationException):
        replace_a(mine, 2, branch="trial")


def in_processes(work):
    """Runs each (function, *arguments) in a process of its own, and returns the results."""
    with multiprocessing.get_context("spawn").Pool(len(work)) as pool:
        started = [pool.apply_async(function, arguments) for function, *arguments in work]
        return [result.get(timeout=240) for result in started]


def add_ones(warehouse, times):
    table = vecberg.load_catalog(warehouse=warehouse).load_table(NAME)
    for _ in range(times):
        table.update("name = 'hits'", set="value = value + 1")


def test_eight_processes_lose_no_update(mine, warehouse, latest):
    mine.append(rows(hits=0))
    in_processes([(add_ones, warehouse, 50)] * 8)
    assert latest() == {"a": 1, "b": 2, "c": 3, "hits": 400}


ROUNDS = 5


def write_with_vecberg(warehouse, prefix, each_round):
    table = vecberg.load_catalog(warehouse=warehouse).load_table(NAME)
    written = {}
    for i in range(3 * ROUNDS):
        if i % 3 == 0:
            each_round.wait()
        time.sleep(0.01 * i)  # to land at different points of PyIceberg's slower commits
        table.append(rows(**{f"{prefix}{i}": -1}))
        written |= {f"{prefix}{i}": i, prefix: i}
        table.upsert(rows(**{f"{prefix}{i}": i, prefix: i}))
    return written


def write_with_pyiceberg(warehouse, each_round):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db")

    def until_acknowledged(method, values):
        while True:
            with contextlib.suppress(CommitFailedException, ForeignConflict):
                getattr(catalog.load_table(NAME), method)(rows(**values))
                return values

    written = {}
    for i in range(ROUNDS):
        each_round.wait()
        written |= until_acknowledged("append", {f"p{i}": i})
        written |= until_acknowledged("upsert", {"c": 10 + i})
    return written


def test_every_acknowledged_row_survives_a_race_with_pyiceberg(mine, warehouse, latest):
    with multiprocessing.get_context("spawn").Manager() as manager:
        each_round = manager.Barrier(3, timeout=120)
        ours = [(write_with_vecberg, warehouse, prefix, each_round) for prefix in "ab"]
        results = in_processes([*ours, (write_with_pyiceberg, warehouse, each_round)])
    assert latest() == results[0] | results[1] | results[2]


@pytest.mark.parametrize("vector", [[1.0, 2.0, 3.0], [1.0, float("nan")]])
def test_a_column_declared_meanwhile_refuses_bad_vectors(catalog, warehouse, vector):
    behind = catalog.create_table("a.b", rows={"id": [1], "emb": [[1.0, 2.0]]}, key="id")
    also_behind = catalog.load_table("a.b")
    catalog.load_table("a.b").create_index()
    files = table_files(warehouse)
    with pytest.raises(vecberg.InvalidInputError, match=r'id = 3.*"emb"'):
        behind.append({"id": [2, 3], "emb": [[0.0, 1.0], vector]})
    assert table_files(warehouse) == files
    assert also_behind.append({"id": [2, 3], "emb": [[0.0, 1.0], None]}).added_rows == 2

"""One PostgreSQL database, reached directly and through Java's REST server, by two engines."""

import multiprocessing
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyiceberg.catalog
import pytest
from support import append_with_retries, ids_of, item_rows, vectors

import vecberg


@pytest.fixture
def ways(iceberg_rest):
    """The settings of each way to the same tables."""
    sql = {"uri": iceberg_rest.database_uri, "warehouse": iceberg_rest.warehouse}
    return {"postgres": sql, "rest": {"uri": iceberg_rest.uri}}


@pytest.fixture(params=["postgres", "rest"])
def settings(request, ways):
    return ways[request.param]


@pytest.fixture
def space():
    return f"n{uuid.uuid4().hex}"


def load_pyiceberg(settings):
    uri = settings["uri"].replace("postgresql:", "postgresql+psycopg2:")
    return pyiceberg.catalog.load_catalog("default", **settings | {"uri": uri})


@pytest.mark.parametrize("version", [1, 2])
def test_every_engine_and_way_writes_the_same_table(settings, ways, space, version):
    name = f"{space}.items"
    table = vecberg.load_catalog(**settings).create_table(
        name,
        rows=item_rows(0, 300),
        vectors="emb",
        partition_by=["day(ts)"],
        properties={"format-version": version},
    )
    table.create_index()
    for number, way in enumerate(ways.values()):
        load_pyiceberg(way).load_table(name).append(item_rows(300 + 20 * number, 10))
        vecberg.load_catalog(**way).load_table(name).append(item_rows(310 + 20 * number, 10))
    assert ids_of(table.refresh()) == list(range(340))
    assert ids_of(load_pyiceberg(ways["rest"]).load_table(name)) == list(range(340))
    hits = table.search(vectors(10, seed=330)[4], k=1)
    assert hits.to_numpy("id").tolist() == [334]
    assert hits.index_version is not None


def test_tables_are_listed_and_named_in_errors(settings, space):
    catalog = vecberg.load_catalog(**settings, **{"rest-page-size": 2})
    names = sorted(f"{space}.{name}" for name in ["a", "b", "c", "é-ü", "inner.items"])
    for name in names:
        catalog.create_table(name, item_rows(0, 0).schema)
    assert [name for name in catalog.list_tables() if name.startswith(space)] == names
    assert catalog.list_tables(f"{space}.inner") == [f"{space}.inner.items"]
    assert catalog.list_tables("none") == []
    with pytest.raises(vecberg.TableAlreadyExistsError):
        catalog.create_table(f"{space}.é-ü", item_rows(0, 0).schema)
    with pytest.raises(vecberg.NoSuchTableError, match=r"did you mean .*inner\.items"):
        catalog.load_table(f"{space}.inner.itemz")


def test_a_stale_handle_rebases_but_a_stale_value_conflicts(settings, space):
    catalog = vecberg.load_catalog(**settings)
    first = catalog.create_table(f"{space}.items", rows=item_rows(0, 5), key="id")
    second = catalog.load_table(f"{space}.items")
    first.append(item_rows(5, 5))
    assert second.append(item_rows(10, 5)).retries == 1
    second.scan(row_filter="id = 1").to_arrow()
    first.update("id = 1", set="title = 'changed'")
    with pytest.raises(vecberg.ValidationException):
        second.overwrite(item_rows(1, 1), overwrite_filter="id = 1")
    assert ids_of(second) == list(range(15))


def test_a_table_lives_a_whole_life(settings, ways, space):
    catalog = vecberg.load_catalog(**settings)
    table = catalog.create_table(f"{space}.items", rows=item_rows(0, 10), vectors="emb", key="id")
    table.create_index()
    table.create_tag("first", max_ref_age_ms=10**9)
    table.alter(add_columns={"stock": "int"}, add_partitions=["bucket(2, id)"])
    table.alter(rename_columns={"stock": "units"}, set_properties={"a": "1", "b": "2"})
    table.remove_properties("a")
    table.delete("id = 3")
    kept = table.append(item_rows(10, 5))
    table.append(item_rows(15, 5))
    table.rollback_to_snapshot(kept.snapshot_id)
    table.remove_tag("first")
    table.expire_snapshots(older_than=timedelta(0))
    theirs = load_pyiceberg(ways["rest"]).load_table(table.name())
    assert ids_of(theirs) == [0, 1, 2, *range(4, 15)]
    assert (list(theirs.refs()), len(theirs.snapshots())) == (["main"], 1)
    assert (theirs.properties.keys() & {"a", "b"}, len(theirs.spec().fields)) == ({"b"}, 1)

    table.set_properties({"format-version": 3})
    table.append(item_rows(20, 1))
    table.delete("id < 12")
    catalog.drop_table(table.name())
    with pytest.raises(vecberg.NoSuchTableError):
        table.append(item_rows(21, 1))
    moved = catalog.register_table(f"{space}.moved.items", table.metadata_location)
    assert ids_of(moved) == [12, 13, 14, 20]
    assert moved.search(vectors(1, seed=20)[0], k=1).to_numpy("id").tolist() == [20]


def test_racing_engines_keep_every_row_once(settings, ways, space):
    name = f"{space}.items"
    catalog = vecberg.load_catalog(**settings)
    table = catalog.create_table(name, item_rows(0, 0).schema)
    writers = [catalog.load_table(name) for _ in range(2)]
    writers += [load_pyiceberg(way).load_table(name) for way in ways.values()]

    def write(number):
        for first in range(number * 8, number * 8 + 8):
            append_with_retries(writers[number], item_rows(first, 1))

    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, range(len(writers))))
    assert ids_of(table.refresh()) == list(range(32))


def test_a_forked_child_leaves_its_parents_connections_alone(settings, space):
    table = vecberg.load_catalog(**settings).create_table(f"{space}.items", rows=item_rows(0, 1))
    child = multiprocessing.get_context("fork").Process(target=table.append, args=[item_rows(1, 1)])
    child.start()
    table.append(item_rows(2, 1))
    child.join()
    table.append(item_rows(3, 1))
    assert (child.exitcode, ids_of(table)) == (0, [0, 1, 2, 3])

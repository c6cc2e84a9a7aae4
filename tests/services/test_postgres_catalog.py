"""What only a database server can do to a commit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from proxies import CuttingProxy, serving
from pyiceberg.catalog.sql import SqlCatalog
from support import ids_of, item_rows, table_files

import vecberg


@pytest.fixture
def proxy(postgres):
    with serving(CuttingProxy(postgres.port)) as server:
        yield server


@pytest.fixture
def table(postgres, postgres_uri, proxy, warehouse):
    uri = postgres_uri.replace(f":{postgres.port}/", f":{proxy.port}/")
    catalog = vecberg.load_catalog(uri=uri, warehouse=warehouse)
    return catalog.create_table("shop.items", rows=item_rows(0, 1))


def test_many_may_be_first_and_pyiceberg_takes_the_tables_that_they_made(postgres_uri, warehouse):
    def create(number):
        catalog = vecberg.load_catalog(uri=postgres_uri, warehouse=warehouse)
        catalog.create_table(f"shop.t{number}", rows=item_rows(number, 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, range(4)))
    uri = postgres_uri.replace("postgresql:", "postgresql+psycopg2:")
    with SqlCatalog("default", uri=uri) as theirs:
        assert theirs.list_namespaces() == [("shop",)]
        assert [ids_of(theirs.load_table(f"shop.t{n}")) for n in range(4)] == [[0], [1], [2], [3]]


def test_a_read_creates_nothing(postgres, postgres_uri):
    assert vecberg.load_catalog(uri=postgres_uri).list_tables() == []
    assert postgres.sql(postgres_uri, "SELECT to_regclass('iceberg_tables')") == ""


def test_a_lost_reply_is_settled_by_looking(table, proxy):
    proxy.cut_at = b"UPDATE"
    table.append(item_rows(1, 1))
    assert (proxy.cut_at, ids_of(table)) == (None, [0, 1])


def test_a_lost_request_is_unknown_and_deletes_nothing(table, proxy, warehouse):
    before = table_files(warehouse)
    proxy.cut_at, proxy.delivers = b"UPDATE", False
    with pytest.raises(vecberg.CommitStateUnknownException):
        table.append(item_rows(1, 1), idempotency_key="one")
    assert len(table_files(warehouse) - before) == 4
    table.append(item_rows(1, 1), idempotency_key="one")
    assert ids_of(table) == [0, 1]


def test_a_connection_that_the_server_closed_is_replaced(postgres, postgres_uri, warehouse):
    catalog = vecberg.load_catalog(uri=postgres_uri, warehouse=warehouse)
    table = catalog.create_table("shop.items", rows=item_rows(0, 1))
    ours = "application_name = 'vecberg' AND datname = current_database()"
    end = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {ours}"
    assert postgres.sql(postgres_uri, end) == "t"
    table.append(item_rows(1, 1))
    assert ids_of(table) == [0, 1]


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz", "a@hunter2", "hunter2/a"])
def test_no_error_shows_the_password(postgres, postgres_uri, password):
    catalog = vecberg.load_catalog(uri=postgres_uri.replace(postgres.PASSWORD, password))
    with pytest.raises(vecberg.VecbergError, match="PostgreSQL") as caught:
        catalog.list_tables()
    assert "hunter2" not in str(caught.value)

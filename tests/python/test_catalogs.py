"""Finding a catalog by PyIceberg's rules, and sharing its SQL tables."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pyiceberg.utils.config import Config
from support import item_rows

import vecberg

ROWS = item_rows(0, 3)


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def create_in(*name, **properties):
    """Makes a table, and gives the folder that holds its namespace."""
    before = set(Path().rglob("shop"))
    vecberg.load_catalog(*name, **properties).create_table("shop.items", ROWS.schema)
    (made,) = set(Path().rglob("shop")) - before
    return str(made.parent)


def test_arguments_beat_the_environment_which_beats_the_file(monkeypatch):
    Path(".pyiceberg.yaml").write_text(
        "default-catalog: Prod\nCatalog:\n  prod:\n    uri: sqlite:///1.db\n    warehouse: file\n"
    )
    assert create_in() == "file"
    assert run_sql("1.db", "SELECT catalog_name FROM iceberg_tables") == [("Prod",)]
    monkeypatch.setenv("PYICEBERG_CATALOG__PROD__WAREHOUSE", "environment")
    assert Config().get_catalog_config("Prod")["warehouse"] == "environment"
    assert create_in(uri="sqlite:///2.db") == "environment"
    assert create_in("prod", uri="sqlite:///3.db", warehouse="argument") == "argument"


def test_only_the_first_file_counts(monkeypatch):
    Path("etc").mkdir()
    Path("etc/.pyiceberg.yaml").write_text("catalog:\n  a:\n    warehouse: first\n")
    Path(".pyiceberg.yaml").write_text("catalog:\n  b:\n    warehouse: second\n")
    monkeypatch.setenv("PYICEBERG_HOME", "etc")
    assert create_in("a") == "first"
    with pytest.raises(vecberg.InvalidInputError, match='no catalog "b"'):
        vecberg.load_catalog("b")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("catalog:\n  default:\n    token: 'hunter2\n", r"\.pyiceberg\.yaml: line \d"),
        ("catalog: &a\n  default: *a\n", "levels"),
        ("catalog:\n  default:\n    type: glue\n", '"glue" catalogs are not supported'),
        ("catalog:\n  default:\n    uri: thrift://127.0.0.1:1\n", '"hive"'),
        ("catalog:\n  default:\n    uri: 127.0.0.1:8181\n", "`uri` must start with"),
        ("catalog:\n  default:\n    warehouse: s3://lake\n", "`uri` is not set"),
    ],
)
def test_bad_settings_are_named(text, words):
    Path(".pyiceberg.yaml").write_text(text)
    with pytest.raises(vecberg.VecbergError, match=words) as caught:
        vecberg.load_catalog()
    assert "hunter2" not in str(caught.value)


def test_a_relative_warehouse_is_stored_whole(tmp_path, monkeypatch):
    Path("jobs").mkdir()
    monkeypatch.chdir("jobs")
    catalog = vecberg.load_catalog(warehouse="./../lake/")
    monkeypatch.chdir(tmp_path)
    catalog.create_table("shop.items", rows=ROWS)
    [(file,)] = run_sql("lake/catalog.db", "SELECT metadata_location FROM iceberg_tables")
    assert file.startswith(f"file://{tmp_path}/lake/shop/items/metadata/")


@pytest.mark.parametrize(
    "name", ["items", ".items", "a..b", "a.", "a./etc", "a.b#c", "a." + "b" * 256]
)
def test_a_name_cannot_leave_the_warehouse(catalog, warehouse, name):
    with pytest.raises(vecberg.InvalidInputError, match="name"):
        catalog.create_table(name, ROWS.schema)
    assert not warehouse.exists()


def test_a_misspelt_table_gets_a_suggestion(catalog, items):
    with pytest.raises(vecberg.NoSuchTableError, match=r"did you mean shop\.items"):
        catalog.load_table("shop.itmes")


def test_an_old_catalog_is_used_but_not_migrated(items, warehouse):
    file = warehouse / "catalog.db"
    run_sql(file, "ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    catalog = vecberg.load_catalog(warehouse=warehouse)
    catalog.create_table("shop.more", rows=ROWS).append(ROWS)
    assert catalog.list_tables() == ["shop.items", "shop.more"]
    assert len(run_sql(file, "PRAGMA table_info(iceberg_tables)")) == 5


def test_a_view_is_no_table_but_holds_its_name(catalog, items, warehouse):
    row = "'default', 'shop', 'cheap', 'view.json', NULL, 'VIEW'"
    run_sql(warehouse / "catalog.db", f"INSERT INTO iceberg_tables VALUES ({row})")
    assert catalog.list_tables() == ["shop.items"]
    with pytest.raises(vecberg.NoSuchTableError):
        catalog.load_table("shop.cheap")
    with pytest.raises(vecberg.TableAlreadyExistsError):
        catalog.create_table("shop.cheap", ROWS.schema)
    assert not list(warehouse.glob("shop/cheap/**/*.json"))


def test_a_namespace_may_have_its_own_location(catalog, pyiceberg_catalog, tmp_path):
    pyiceberg_catalog.create_namespace("eu.shop", {"location": f"{tmp_path}/europe/"})
    catalog.create_table("eu.shop.items", rows=ROWS)
    assert pyiceberg_catalog.load_table("eu.shop.items").location() == f"{tmp_path}/europe/items"
    assert (catalog.list_tables("eu.shop"), catalog.list_tables("eu")) == (["eu.shop.items"], [])


def test_a_warehouse_that_was_removed_is_made_again(catalog, items, warehouse):
    shutil.rmtree(warehouse)
    catalog.create_table("shop.new", rows=ROWS)
    assert vecberg.load_catalog(warehouse=warehouse).list_tables() == ["shop.new"]

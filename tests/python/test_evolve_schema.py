"""Writes that add columns."""

from pathlib import Path

import pyarrow as pa
import pytest
from support import by_id, table_files

import vecberg


@pytest.fixture
def stock(catalog):
    return catalog.create_table("shop.stock", rows=[{"id": 1, "o": {"a": 1}}], key="id")


def rows_after(other_write, rows):
    """Rows during whose reading another writer commits."""
    table = pa.Table.from_pylist(rows)

    def batches():
        other_write()
        yield from table.to_batches()

    return pa.RecordBatchReader.from_batches(table.schema, batches())


def read(catalog):
    return by_id(catalog.load_table("shop.stock").scan().to_arrow())


def test_files_add_columns_and_members_in_one_commit(cli, stock, warehouse, pyiceberg_catalog):
    Path("a.csv").write_text("ID,sku\n2,00417\n")
    Path("b.jsonl").write_text('{"id":3,"o":{"b":true}}')
    assert "evolve" in cli("append", "shop.stock", "a.csv", status=1).stderr
    versions = len(list(warehouse.rglob("*.metadata.json")))
    cli("append", "shop.stock", "a.csv", "b.jsonl", "--evolve-schema")
    assert len(list(warehouse.rglob("*.metadata.json"))) == versions + 1
    theirs = pyiceberg_catalog.load_table("shop.stock")
    assert theirs.current_snapshot().schema_id == theirs.schema().schema_id == 1
    assert by_id(theirs.scan().to_arrow()) == [
        {"id": 1, "o": {"a": 1, "b": None}, "sku": None},
        {"id": 2, "o": None, "sku": "00417"},
        {"id": 3, "o": {"a": None, "b": True}, "sku": None},
    ]


@pytest.mark.parametrize("write", ["upsert", "overwrite"])
def test_rows_are_replaced_by_wider_ones(catalog, stock, write):
    rows = [{"id": 1, "o": {"a": 2}, "n": 5}]
    arguments = ["n IS NULL"] if write == "overwrite" else []
    getattr(stock, write)(rows, *arguments, evolve_schema=True)
    assert read(catalog) == rows


def test_a_refused_row_adds_no_column(catalog, stock, warehouse):
    before = table_files(warehouse)
    with pytest.raises(vecberg.InvalidInputError, match="null"):
        stock.append([{"id": 2, "n": 1}, {"id": None, "n": 2}], evolve_schema=True)
    assert table_files(warehouse) == before
    assert stock.scan().to_pylist() == read(catalog) == [{"id": 1, "o": {"a": 1}}]


@pytest.mark.parametrize("theirs", [{"id": 2}, {"id": 2, "n": 7}])
def test_another_writer_may_add_rows_or_the_same_column(catalog, stock, theirs):
    def other():
        catalog.load_table("shop.stock").append([theirs], evolve_schema=True)

    stock.append(rows_after(other, [{"id": 3, "n": 8}]), evolve_schema=True)
    assert [row["n"] for row in read(catalog)] == [None, theirs.get("n"), 8]


def test_values_never_land_in_another_writers_new_column(catalog, stock):
    def other():
        catalog.load_table("shop.stock").append([{"id": 2, "theirs": 7}], evolve_schema=True)

    with pytest.raises(vecberg.ValidationException, match="changed the table's columns"):
        stock.append(rows_after(other, [{"id": 3, "mine": 8}]), evolve_schema=True)
    stock.append([{"id": 3, "mine": 8}], evolve_schema=True)
    assert [(row["theirs"], row["mine"]) for row in read(catalog)[1:]] == [(7, None), (None, 8)]


def test_a_repeated_write_adds_nothing(stock):
    options = {"evolve_schema": True, "idempotency_key": "day2"}
    assert not stock.append([{"id": 2, "n": 1}], **options).repeated
    assert stock.append([{"id": 2, "n": 1}], **options).repeated


def test_an_index_covers_the_wider_rows(items):
    items.create_index("emb")
    items.append([{"id": 900, "emb": [9.0] * 16, "n": 5}], evolve_schema=True)
    hits = items.search([9.0] * 16, k=1)
    assert (hits.mode, hits.to_pylist()[0]["n"]) == ("index", 5)


def test_a_transaction_refuses_to_evolve(stock):
    with pytest.raises(vecberg.InvalidInputError, match="alter the table first"):
        stock.transaction(evolve_schema=True)

"""Tables, filters and settings past a limit are refused quickly, and in little memory."""

import gzip
import json
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from limits import MIB, at_most, capped, limit, refused, sparse_file
from support import vectors

import vecberg

ONE_COLUMN = pa.schema({"a": pa.int32()})


def edited(table, edit):
    """Opens a copy of the table's metadata, in which `edit` has changed the text."""
    text = Path(table.metadata_location.removeprefix("file://")).read_text()
    Path("copy.metadata.json").write_text(edit(text))
    return vecberg.Table.from_metadata("copy.metadata.json")


@limit("Vectors: Dimensions", "src/ann VB_MAX_DIMENSION")
def test_too_many_dimensions(catalog, limit):
    def create(dimension):
        rows = {"emb": np.ones((1, dimension), np.float32)}
        catalog.create_table(f"a.t{dimension}", rows=rows, vectors="emb").search(rows["emb"][0])

    at_most(limit, create, str(limit))


@limit("Types: Nesting", "src/column VB_MAX_NESTING")
def test_a_type_that_nests_too_deeply(catalog, limit):
    arrow, iceberg = pa.int32(), "int"
    for level in range(limit + 1):
        arrow = pa.list_(arrow)
        element = {"element-id": level + 2, "element-required": True, "element": iceberg}
        iceberg = {"type": "list", **element}
    table = catalog.create_table("a.b", ONE_COLUMN)
    spelled = "list<" * 100_000 + "int" + ">" * 100_000
    for call in [
        lambda: catalog.create_table("a.c", pa.schema({"a": arrow})),
        lambda: edited(table, lambda text: text.replace('"int"', json.dumps(iceberg))),
        lambda: catalog.create_table("a.c", ONE_COLUMN, types={"a": spelled}),
    ]:
        refused(call, f"{limit} deep")


@limit("Types: Digits", "src/column VB_MAX_DECIMAL_PRECISION")
def test_too_many_digits(catalog, limit):
    def create(digits):
        catalog.create_table(f"a.t{digits}", pa.schema({"a": pa.decimal256(digits, 0)}))

    at_most(limit, create, "decimal")


@limit("Index: `k`", "src/api/index_check.c MAX_K")
def test_too_large_a_check(items, limit):
    items.create_index()
    at_most(limit, lambda k: items.check_index(k=k), f"at most {limit}")


@limit("Calls: Threads", "src/base MAX_THREADS")
def test_any_number_of_threads_may_be_asked_for(items, limit):
    capped(lambda: items.search(vectors(4), threads=1000 * limit), memory=4096 * MIB)


def count(table, text, **params):
    return table.scan(text, params=params).to_arrow().num_rows


@limit("Filter or SET list: Text", "src/expr VB_EXPR_MAX_TEXT_SIZE")
def test_a_long_filter(items, limit):
    at_most(limit, lambda size: count(items, "id = 1".ljust(size)), f"{limit} bytes")
    refused(lambda: items.update("id = 1", "id = 1".ljust(limit + 1)), f"{limit} bytes")


@limit("Filter or SET list: Nesting", "src/expr VB_EXPR_MAX_DEPTH")
@pytest.mark.parametrize(("before", "after"), [("(", ")"), ("NOT ", ""), ("1 + ", ""), ("- ", "")])
def test_a_deep_filter(items, before, after, limit):
    capped(lambda: count(items, before * (limit - 3) + "id = 1" + after * (limit - 3)))
    for depth in (limit + 1, 500_000):
        text = before * depth + "id = 1" + after * depth
        refused(lambda text=text: count(items, text), f"{limit} levels")


@limit("Filter or SET list: Columns", "src/expr VB_EXPR_MAX_PARTS")
def test_a_filter_of_many_parts(items, limit):
    def any_of(tests):
        return count(items, " OR ".join(f"id = {i}" for i in range(tests)))

    at_most(limit // 2 - 1, any_of, f"{limit} parts")


@limit("Filter or SET list: Values", "src/expr VB_EXPR_MAX_VALUES")
def test_a_long_list(items, limit):
    caps = {"memory": 512 * MIB}
    at_most(limit, lambda n: count(items, "id IN :l", l=list(range(n))), f"{limit} values", **caps)
    refused(lambda: count(items, f"id IN ({'1,' * limit}1)"), f"{limit} values", **caps)


@limit("Filter or SET list: A `LIKE`", "src/expr VB_EXPR_MAX_PATTERN_SIZE")
def test_a_long_pattern(catalog, limit):
    table = catalog.create_table("a.b", rows={"s": ["a" * 100_000]})

    def like(size):
        assert count(table, "s LIKE :p", p=("%a" * size)[: size - 1] + "b") == 0

    at_most(limit, like, f"{limit} bytes")


@limit("Puffin: Footer", "src/puffin VB_PUFFIN_MAX_FOOTER_SIZE")
def test_a_huge_puffin_footer(catalog, items, warehouse, limit):
    items.create_index()
    (root,) = [p for p in warehouse.rglob("*.puffin") if b"vecberg-index-root" in p.read_bytes()]
    sparse_file(root, b"PFA1PFA1", limit + 1, struct.pack("<II", limit + 1, 0) + b"PFA1")

    def search():
        catalog.load_table("shop.items").search(vectors(1)[0], fallback="error")

    refused(search, f"{limit // MIB} MiB")


@limit("Table metadata: One file", "src/iceberg/spec LARGEST_METADATA")
def test_huge_metadata(limit):
    sparse_file("a.metadata.json", b"{", limit)
    refused(lambda: vecberg.Table.from_metadata("a.metadata.json"), "1 GiB")
    Path("a.gz.metadata.json").write_bytes(gzip.compress(bytes(MIB)) * (4 * limit // MIB))
    caps = {"memory": limit + 256 * MIB, "seconds": 10}
    refused(lambda: vecberg.Table.from_metadata("a.gz.metadata.json"), f"{limit} bytes", **caps)


@limit("Table metadata: Nesting", "src/base VB_MAX_JSON_DEPTH")
def test_metadata_that_nests_too_deeply(items, limit):
    def nested(depth):
        edited(items, lambda text: '{"x":' + "[" * depth + "1" + "]" * depth + "," + text[1:])

    at_most(limit, nested, f"{limit} levels")
    refused(lambda: nested(1_000_000), f"{limit} levels")


@limit("Table metadata: Name", "src/iceberg/maintain LONGEST_NAME")
def test_a_long_name_of_a_ref(items, limit):
    at_most(limit, lambda size: items.create_tag("t" * size), f"{limit} bytes")


@limit("Commit: Idempotency", "src/iceberg/commit MAX_KEY_SIZE")
def test_a_long_idempotency_key(items, limit):
    at_most(
        limit, lambda size: items.delete("id = 1", idempotency_key="k" * size), f"{limit} bytes"
    )


@limit("Catalog: A new table's", "src/iceberg/catalog MAX_NAME_PART")
def test_a_long_name_of_a_table(catalog, limit):
    at_most(limit, lambda n: catalog.create_table("a." + "t" * n, ONE_COLUMN), f"{limit} bytes")
    at_most(limit, lambda n: catalog.create_table("s" * n + ".b", ONE_COLUMN), f"{limit} bytes")


def load_settings(text):
    Path(".pyiceberg.yaml").write_text(text)
    vecberg.load_catalog()


@limit("Catalog: Nesting", "src/iceberg/catalog MAX_DEPTH")
def test_settings_that_nest_too_deeply(limit):
    for depth in (limit + 1, 100_000):
        text = "catalog: {default: " + "{a: " * depth + "1" + "}" * depth + "}"
        refused(lambda text=text: load_settings(text), f"{limit} levels")


@limit("Catalog: Settings", "src/iceberg/catalog MAX_NODES")
def test_settings_that_multiply(limit):
    levels = [", ".join(f"k{i}: *a{level}" for i in range(100)) for level in range(5)]
    anchors = "".join(f"a{i + 1}: &a{i + 1} {{{level}}}\n" for i, level in enumerate(levels))
    text = f"a0: &a0 1\n{anchors}catalog: {{default: *a5}}"
    refused(lambda: load_settings(text), f"{limit} settings")


# What has no limit of its own takes time in proportion to its size.

MANY = 100_000


def test_any_k_takes_no_more_memory_than_the_rows(items):
    items.create_index()
    for exact in (False, True):
        capped(lambda exact=exact: items.search(vectors(2), k=2**31 - 1, exact=exact))


@pytest.mark.parametrize("member", ["members", "properties", "refs", "schemas", "specs", "columns"])
def test_time_and_memory_for_metadata_of_many_parts(catalog, member):
    table = catalog.create_table("a.b", rows={"a": [1]})

    def widen(text):
        metadata, many = json.loads(text), range(2, MANY)
        column = metadata["schemas"][0]["fields"][0]
        if member == "members":
            metadata |= {f"m{i}": 1 for i in many}
        elif member == "properties":
            metadata["properties"] = {f"p{i}": "v" for i in many}
        elif member == "refs":
            metadata["refs"] |= {f"r{i}": metadata["refs"]["main"] for i in many}
        elif member == "schemas":
            metadata["schemas"] += [{"type": "struct", "schema-id": i, "fields": []} for i in many]
        elif member == "specs":
            metadata["partition-specs"] += [{"spec-id": i, "fields": []} for i in many]
        else:
            metadata["schemas"][0]["fields"] += [column | {"id": i, "name": f"c{i}"} for i in many]
            metadata["last-column-id"] = MANY
        return json.dumps(metadata)

    def read():
        wide = edited(table, widen)
        assert wide.describe()["rows"] == wide.scan(selected_fields=["a"]).to_arrow().num_rows == 1

    capped(read, memory=512 * MIB, seconds=5)

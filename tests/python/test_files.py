"""Files as other programs write them, and as they read ours."""

import csv
import gzip
import json
import os
import resource
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import by_id, item_rows, table_files, vectors

import vecberg

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases" / "inputs"
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason=f"{CASES} is absent")


def read(*paths, **options):
    return vecberg.read_files(paths, **options).to_pylist()


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@needs_cases
def test_every_way_of_saving_the_same_rows_loads_them(cli, catalog):
    with (CASES / "clean.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    expected = [row | {"id": int(row["id"]), "emb": json.loads(row["emb"])} for row in rows]
    inputs = [[path] for path in CASES.iterdir() if not path.name.startswith(("refuse-", "rows"))]
    inputs.append([CASES / "rows.csv", "--vectors", f"emb={CASES / 'rows-fortran.npy'}"])
    assert len(inputs) > 10
    for i, arguments in enumerate(inputs):
        cli("create", f"t.t{i}", "--from", *arguments, "--vector", "emb")
        cli("append", f"t.t{i}", *arguments)
        loaded = by_id(catalog.load_table(f"t.t{i}").scan().to_arrow())
        assert loaded[::2] == loaded[1::2] == expected, arguments


@needs_cases
@pytest.mark.parametrize(
    ("name", "message"),
    [("elided", "NumPy cut the vector short"), ("ragged", "(id = 3)"), ("nan", "(id = 4)")],
)
def test_spoilt_vectors_are_refused_and_leave_no_table(cli, warehouse, name, message):
    arguments = ["--from", CASES / f"refuse-{name}.csv", "--vector", "emb", "--key", "id"]
    assert message in cli("create", "t.t", *arguments, status=1).stderr
    assert not table_files(warehouse)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8", ">f4", ">f8", "u1", "i1", ">i2", "<i8"])
def test_npy_of_any_order_and_type(dtype, order):
    matrix = np.array(np.abs(vectors(5)) * (-9 if "i" in dtype else 9), dtype=dtype, order=order)
    np.save("v.npy", matrix)
    assert [row["vector"] for row in read("v.npy")] == matrix.astype(np.float32).tolist()


@pytest.mark.parametrize("order", "CF")
def test_vectors_stay_with_their_rows_across_batches(order):
    matrix = np.arange(3000 * 900, dtype=np.float32).reshape(3000, 900)
    np.save("v.npy", np.array(matrix, order=order))
    pq.write_table(pa.table({"id": range(2500)}), "a.parquet", row_group_size=2000)
    write("b.csv", "id\n" + "\n".join(map(str, range(2500, 3000))))
    rows = vecberg.read_files(["a.parquet", "b.csv"], vectors={"emb": "v.npy"}).to_arrow()
    assert rows["id"].to_pylist() == list(range(3000))
    assert np.array_equal(np.stack(rows["emb"].to_numpy()), matrix)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([np.ones(2), np.ones(3)], dtype=object), "np.stack"),
        (np.ones((2, 1, 3)), "has 3 axes"),
        (np.ones((2, 3), complex), "dtype <c16"),
    ],
)
def test_npy_that_is_no_matrix_is_refused(array, message):
    np.save("v.npy", array)
    with pytest.raises(vecberg.VecbergError, match=message):
        read("v.npy")


def test_fvecs():
    records = np.hstack([np.full((4, 1), 16, np.int32), vectors(4).view(np.int32)])
    records.tofile("v.fvecs")
    assert [row["vector"] for row in read("v.fvecs")] == vectors(4).tolist()
    records[2, 0] = 15
    records.tofile("v.fvecs")
    with pytest.raises(vecberg.InvalidInputError, match="row 3: it has 15 values"):
        read("v.fvecs")
    os.truncate("v.fvecs", records.nbytes - 1)
    with pytest.raises(vecberg.VecbergError, match="cut short: it ends before vector 4"):
        read("v.fvecs")


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_avro_with_logical_types(codec):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    fields = {
        "id": ("long", 7),
        "note": (["null", "string"], None),
        "ts": (
            {"type": "long", "logicalType": "timestamp-millis"},
            datetime(2026, 3, 1, tzinfo=UTC),
        ),
        "day": ({"type": "int", "logicalType": "date"}, date(2026, 3, 1)),
        "price": (price, Decimal("-1.50")),
        "key": ({"type": "string", "logicalType": "uuid"}, uuid.UUID(int=5)),
        "emb": (["null", {"type": "array", "items": "double"}], [0.1, 2.0]),
        "grid": ({"type": "array", "items": {"type": "array", "items": "int"}}, [[1], []]),
    }
    members = [{"name": name, "type": kind} for name, (kind, _) in fields.items()]
    record = {name: value for name, (_, value) in fields.items()}
    with open("rows.avro", "wb") as file:
        schema = {"type": "record", "name": "r", "fields": members}
        fastavro.writer(file, schema, [record] * 1000, codec=codec)
    assert read("rows.avro") == [record] * 1000
    os.truncate("rows.avro", os.path.getsize("rows.avro") - 20)
    with pytest.raises(vecberg.VecbergError, match=r"rows.avro, record \d+: .*cut short"):
        read("rows.avro")


def test_avro_that_contains_itself_is_refused():
    schema = {"type": "record", "name": "node", "fields": [{"name": "n", "type": ["null", "node"]}]}
    with open("rows.avro", "wb") as file:
        fastavro.writer(file, schema, [])
    with pytest.raises(vecberg.VecbergError, match="node contains itself"):
        read("rows.avro")


def test_parquet_files_widen_or_are_refused():
    pq.write_table(pa.table({"n": pa.array([1], pa.int32())}), "a.parquet")
    pq.write_table(pa.table({"N": [2**40], "s": ["x"]}), "b.parquet")
    pq.write_table(pa.table({"n": [True]}), "c.parquet")
    assert read("a.parquet", "b.parquet") == [{"n": 1, "s": None}, {"n": 2**40, "s": "x"}]
    with pytest.raises(vecberg.InvalidInputError, match=r'c\.parquet: "n" holds boolean, but int'):
        read("a.parquet", "c.parquet")


def test_text_as_windows_saves_it():
    text = "id\tname\r\n1\tCrème\r\n"
    expected = [{"id": 1, "name": "Crème"}]
    assert read(write("a.txt", text, "utf-16")) == expected
    assert read(write("a.txt", text, "cp1252"), encoding="windows-1252") == expected
    with pytest.raises(vecberg.InvalidInputError, match=r"line 2: .*give the file's encoding"):
        read("a.txt")
    many = read(write("b.txt", "s\n" + "😀氷\n" * 300_000, "utf-16"))
    assert many == [{"s": "😀氷"}] * 300_000


def test_options_settle_what_is_ambiguous(cli):
    write("a.csv", 'Prices\n\nn;x;s\n1.234;1,5;"a" b\n')
    options = ["--skip-lines", 1, "--decimal-comma", "--no-quotes", "--separator", ";"]
    cli("create", "t.t", "--from", "a.csv", *options)
    assert cli.json("scan", "t.t") == [{"n": "1.234", "x": 1.5, "s": '"a" b'}]
    refused = cli("create", "t.u", "--from", "a.csv", *options, "--type", "n=double", status=1)
    assert "line 4" in refused.stderr


def test_a_given_type_reads_the_text_and_not_what_was_inferred(catalog):
    rows = vecberg.read_files(write("a.csv", "sku,price,emb\n417,0.10,1 2\n"))
    types = {"sku": "string", "price": "decimal(5, 2)"}
    table = catalog.create_table("t.t", rows=rows, types=types, vectors="emb")
    assert table.scan().to_pylist() == [{"sku": "417", "price": Decimal("0.10"), "emb": [1, 2]}]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.json", "a.jsonl"])
def test_saved_rows_load_again_through_a_pipe(cli, catalog, name):
    rows = item_rows(0, 8000)
    table = catalog.create_table("t.t", rows=rows, vectors="emb")
    table.scan().save(name)
    data = Path(name).read_bytes()
    piped = {"encoding": "latin-1"}
    cli("create", "t.u", "--from", "-", "--vector", "emb", input=data.decode("latin-1"), **piped)
    packed = (
        data if name == "a.parquet" else gzip.compress(data[:99], 1) + gzip.compress(data[99:], 1)
    )
    cli("append", "t.u", "-", input=packed.decode("latin-1"), **piped)
    loaded = by_id(catalog.load_table("t.u").scan().to_arrow())
    assert loaded[::2] == loaded[1::2] == rows.to_pylist()


def test_more_files_than_descriptors(cli):
    names = [write(f"{i}.csv", f"id\n{i}\n") for i in range(200)]

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert "200 rows" in cli("create", "t.t", "--from", *names, preexec_fn=limit).stdout


def test_output_goes_by_extension(cli, items):
    cli("scan", "shop.items", "-o", "all.PARQUET")
    assert by_id(pq.read_table("all.PARQUET")) == item_rows(0, 500).to_pylist()
    np.save("q.npy", vectors(500)[3])
    cli("search", "shop.items", "-q", "q.npy", "-k", 1, "--select", "id", "-o", "hits.csv")
    assert Path("hits.csv").read_text() == "id,_distance\n3,0.0\n"
    assert "names no format" in cli("scan", "shop.items", "-o", "a.xlsx", status=1).stderr
    piped = cli("scan", "shop.items", "-o", "/dev/stdout", "--format", "jsonl").stdout
    assert len(piped.splitlines()) == 500


def test_a_failed_scan_leaves_the_old_output(cli, items, warehouse):
    items.append(item_rows(500, 10))
    os.truncate(min(warehouse.rglob("*.parquet"), key=os.path.getsize), 10)
    write("out.csv", "old")
    cli("scan", "shop.items", "-o", "out.csv", status=1)
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["out.csv", "warehouse"]


def test_a_pandas_index_is_dropped_only_if_it_numbers_the_rows():
    for index, columns in [([5, 3], ["n"]), (["a", "b"], ["n", "__index_level_0__"])]:
        pq.write_table(pa.table({"n": [1, 2], "__index_level_0__": index}), "a.parquet")
        assert vecberg.read_files("a.parquet").to_arrow().column_names == columns


def test_zstd_may_start_with_a_skippable_frame():
    packed = pa.compress(b"n\n1\n", "zstd", asbytes=True)
    Path("a.csv.zst").write_bytes(b"P*M\x18\x04\0\0\0" + len(packed).to_bytes(4, "little") + packed)
    assert read("a.csv.zst") == [{"n": 1}]


def test_binary_of_no_bytes_is_refused(catalog):
    with pytest.raises(vecberg.VecbergError, match=r"fixed\[0\]"):
        catalog.create_table("a.b", rows=pa.table({"x": pa.array([b""], pa.binary(0))}))

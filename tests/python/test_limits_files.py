"""Files past a limit are refused quickly, and in little memory."""

import gzip
import io
import json
import struct
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from limits import MIB, at_most, capped, limit, refused, sparse_file, varint

import vecberg


def read(path):
    return vecberg.read_files(path).to_arrow()


def read_bytes(name, content):
    Path(name).write_bytes(content)
    return read(name)


@limit("Input files: A record", "src/ingest VB_MAX_RECORD_SIZE")
@pytest.mark.parametrize(("name", "start"), [("a.csv.gz", b'a\n"'), ("a.jsonl.gz", b'{"a":"')])
def test_an_endless_record(name, start, limit):
    Path(name).write_bytes(gzip.compress(start) + gzip.compress(b"x" * MIB) * (8 * limit // MIB))
    refused(lambda: read(name), f"{limit // MIB} MiB", memory=5 * limit, seconds=10)


@limit("Input files: A record", "src/ingest VB_MAX_RECORD_SIZE")
def test_an_endless_file_of_queries(cli, items, limit):
    Path("q.gz").write_bytes(gzip.compress(b"1 " * (MIB // 2)) * (8 * limit // MIB))

    def search():
        result = cli("search", "shop.items", "--query", "q.gz", status=1)
        assert f"{limit // MIB} MiB" in result.stderr

    capped(search, memory=5 * limit, seconds=10)


@limit("Input files: Columns", "src/ingest VB_SURVEY_MAX_MEMBERS")
def test_too_many_columns(limit):
    def csv(count):
        read_bytes("a.csv", ",".join(f"c{i}" for i in range(count)).encode() + b"\n")

    def json_lines(count):
        read_bytes("a.jsonl", json.dumps({"a": {f"c{i}": 1 for i in range(count)}}).encode())

    at_most(limit, csv, f"over {limit}")
    at_most(limit, json_lines, f"over {limit}")


def avro_file(schema, blocks=b""):
    text = json.dumps(schema).encode()
    return b"Obj\1\2\x16avro.schema" + varint(len(text)) + text + b"\0" + b"s" * 16 + blocks


def record(name, *types):
    fields = [{"name": f"f{i}", "type": type} for i, type in enumerate(types)]
    return {"type": "record", "name": name, "fields": fields}


def doubling(levels):
    """A small schema that spells out to 2 ** levels fields."""
    schema = record("R0", "int")
    for level in range(1, levels):
        schema = record(f"R{level}", schema, f"R{level - 1}")
    return schema


@limit("Input files: Fields of an Avro", "src/avro/columns.c MAX_FIELDS")
def test_an_avro_schema_that_doubles(limit):
    refused(lambda: read_bytes("a.avro", avro_file(doubling(40))), f"over {limit} fields")


@limit("Avro: Fields of a table's", "src/iceberg/scan MAX_FIELDS")
def test_an_avro_data_file_that_doubles(catalog, warehouse, limit):
    table = catalog.create_table("a.b", rows={"id": [1]})
    (manifest,) = [path for path in warehouse.rglob("*.avro") if "snap-" not in path.name]
    reader = fastavro.reader(io.BytesIO(manifest.read_bytes()))
    (entry,) = reader
    data = avro_file(doubling(40))
    entry["data_file"] |= {"file_format": "AVRO", "file_size_in_bytes": len(data)}
    with manifest.open("wb") as out:
        fastavro.writer(out, reader.writer_schema, [entry], metadata=reader.metadata)
    next(warehouse.rglob("*.parquet")).write_bytes(data)
    refused(lambda: table.scan().to_arrow(), f"{limit} fields")


@limit("Avro: A block", "src/avro VB_AVRO_MAX_BLOCK_SIZE")
def test_an_avro_block_that_claims_too_much(limit):
    def claim(size):
        read_bytes("a.avro", avro_file(record("R", "int"), varint(1) + varint(size)))

    refused(lambda: claim(limit + 1), f"limit of {limit} bytes")
    refused(lambda: claim(limit), "cut short")


@limit("Input files: Header of", "src/ingest/npy.c MAX_HEADER_SIZE")
def test_a_long_npy_header(limit):
    def with_header(size):
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1)}".ljust(size - 10)
        read_bytes("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", size - 10) + header + bytes(4))

    at_most(limit, with_header, f"{limit} bytes")


@limit("Input files: Values of a vector", "src/ingest/matrix.c MAX_DIMENSION")
def test_a_matrix_that_is_too_wide(limit):
    name = sparse_file("a.fvecs", struct.pack("<i", limit + 1), 4 * (limit + 1))
    refused(lambda: read(name), f"1 to {limit}")


@limit("Types: Nesting", "src/column VB_MAX_NESTING")
@pytest.mark.parametrize("suffix", ["jsonl", "avro", "parquet"])
def test_a_file_that_nests_too_deeply(suffix, limit):
    value, arrow, avro = 1, pa.int32(), "int"
    for _ in range(limit + 1):
        value, arrow, avro = {"a": value}, pa.struct({"a": arrow}), {"type": "array", "items": avro}
    Path("a.jsonl").write_text(json.dumps(value))
    Path("a.avro").write_bytes(avro_file(record("R", avro)))
    pq.write_table(pa.schema({"a": arrow}).empty_table(), "a.parquet", store_schema=False)
    refused(lambda: read(f"a.{suffix}"), f"{limit} deep")


@limit("Parquet: Footer", "src/parquet VB_PARQUET_MAX_FOOTER_SIZE")
def test_a_huge_parquet_footer(limit):
    name = sparse_file("a.parquet", b"PAR1", limit + 1, struct.pack("<I", limit + 1) + b"PAR1")
    refused(lambda: read(name), f"{limit // MIB} MiB")


def with_footer(pages, footer):
    return b"PAR1" + pages + footer + struct.pack("<I", len(footer)) + b"PAR1"


def one_page(header, codec=0, body=b""):
    """A file with one required int, in Thrift's compact form."""
    page = header + body
    schema = b"\x19\x2c\x48\1r\x15\2\0\x15\2\x25\0\x18\1a\0"
    sizes = (b"\x16" + varint(len(page))) * 2
    column = b"\x15\2\x19\x15\0\x19\x18\1a\x15" + varint(codec) + b"\x16\2" + sizes + b"\x26\x08\0"
    group = b"\x19\x1c\x26\x08\x1c" + column + b"\0\x16\2\x16\2\0"
    return with_footer(page, b"\x15\2" + schema + b"\x16\2\x19\x1c" + group + b"\0")


def page_header(original, stored, unknown=b""):
    sizes = b"\x15" + varint(original) + b"\x15" + varint(stored)
    return b"\x15\0" + sizes + b"\x2c\x15\2\x15\0\x15\6\x15\6\0" + unknown + b"\0"


@limit("Parquet: Page header", "src/parquet VB_PARQUET_MAX_HEADER_SIZE")
def test_a_huge_page_header(limit):
    def with_header(size):
        padding = size - len(page_header(4, 4)) - 5
        length = bytes(padding >> shift & 0x7F | (shift < 21) << 7 for shift in (0, 7, 14, 21))
        header = page_header(4, 4, b"\xf8" + length + bytes(padding))
        read_bytes("a.parquet", one_page(header, body=bytes(4)))

    at_most(limit, with_header, f"{limit // MIB} MiB", memory=16 * limit)


@limit("Parquet: Nesting of Thrift", "src/parquet/thrift.c MAX_DEPTH")
def test_thrift_that_nests_too_deeply(limit):
    def nested(depth):
        header = page_header(4, 4, b"\xfc" * depth + b"\0" * depth)
        read_bytes("a.parquet", one_page(header, body=bytes(4)))

    at_most(limit, nested, "damaged")
    refused(lambda: nested(1_000_000), "damaged")


@limit("Parquet: A decoded page", "src/parquet VB_PARQUET_MAX_DECODED_SIZE")
@pytest.mark.parametrize("codec", [1, 2, 4, 5, 6, 7])
def test_a_page_that_claims_too_much(codec, limit):
    def claim(size):
        read_bytes("a.parquet", one_page(page_header(size, 8), codec, bytes(8)))

    refused(lambda: claim(limit + 1), "1 GiB")
    refused(lambda: claim(limit), "damaged")

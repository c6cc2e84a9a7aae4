"""Parquet as others write it, and as others read ours. PyArrow is the judge."""

import csv
import itertools
import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vecberg

CORPUS = Path(__file__).parents[3] / "shared/corpus/parquet"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason=f"{CORPUS} is absent")
PYARROW_CANNOT_JUDGE = {"incorrect_map_schema.parquet", "int96_from_spark.parquet"}


def read(path):
    table = vecberg.read_files(path).to_arrow()
    table.validate(full=True)
    return table


def assert_same(actual, expected):
    """Types may widen, as Iceberg has fewer. Only text can compare NaN."""
    assert actual.column_names == expected.column_names
    for name in actual.column_names:
        column = expected[name].cast(actual[name].type)
        assert actual[name].equals(column) or repr(actual[name].to_pylist()) == repr(
            column.to_pylist()
        ), name


def mixed_rows(count, null_share):
    random = np.random.default_rng(count)

    def column(make, kind):
        numbers = random.integers(-1000, 1000, count).tolist()
        return pa.array([None if random.random() < null_share else make(n) for n in numbers], kind)

    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    start = datetime(1970, 1, 1, tzinfo=UTC)
    return pa.table(
        {
            "flag": column(lambda n: n % 3 == 0, pa.bool_()),
            "int": column(lambda n: n * 2_000_000, pa.int32()),
            "long": column(lambda n: n * 9 * 10**15, pa.int64()),
            "float": column(lambda n: n / 8, pa.float32()),
            "double": column(lambda n: n / 7 if n % 50 else math.nan, pa.float64()),
            "text": column(lambda n: f"é{n}" * (n % 17), pa.string()),
            "bytes": column(lambda n: bytes(n % 5), pa.binary()),
            "fixed": column(lambda n: b"%5d" % n, pa.binary(5)),
            "price": column(lambda n: Decimal(n) / 100, pa.decimal128(7, 2)),
            "large": column(lambda n: Decimal(n * 10**25), pa.decimal128(38, 0)),
            "day": column(lambda n: date(1970, 1, 1) + timedelta(n), pa.date32()),
            "time": column(lambda n: time(n % 24, 0, 0, abs(n)), pa.time64("us")),
            "at": column(lambda n: start + timedelta(n, 0, n), pa.timestamp("us", "UTC")),
            "lists": column(
                lambda n: [[n, None], None, []][: n % 4], pa.list_(pa.list_(pa.int64()))
            ),
            "map": column(
                lambda n: [("a", n), ("b", None)][: n % 3], pa.map_(pa.string(), pa.int32())
            ),
            "point": column(lambda n: {"x": n, "tags": ["t"] * (n % 3) or None}, point),
        }
    )


@pytest.fixture(scope="module", params=[0, 0.02, 0.5, 1])
def rows(request):
    return mixed_rows(3000, null_share=request.param)


DELTAS = dict.fromkeys(["int", "long", "day", "at"], "DELTA_BINARY_PACKED") | {
    "text": "DELTA_BYTE_ARRAY",
    "fixed": "DELTA_BYTE_ARRAY",
    "bytes": "DELTA_LENGTH_BYTE_ARRAY",
    "flag": "RLE",
}
SPLITS = dict.fromkeys(["int", "long", "float", "double", "fixed", "large"], "BYTE_STREAM_SPLIT")
LAYOUTS = {
    "default": {},
    "plain": {"use_dictionary": False, "compression": "none"},
    "full dictionary": {"dictionary_pagesize_limit": 500, "compression": "gzip"},
    "deltas": {"use_dictionary": False, "column_encoding": DELTAS, "compression": "lz4"},
    "split bytes": {"use_dictionary": False, "column_encoding": SPLITS, "compression": "zstd"},
    "indexed": {"write_page_index": True, "write_page_checksum": True, "compression": "brotli"},
    "older": {"version": "1.0", "use_compliant_nested_type": False, "store_schema": False},
    "integer decimals": {"store_decimal_as_integer": True},
}


@pytest.mark.parametrize(("layout", "version"), list(itertools.product(LAYOUTS, ["1.0", "2.0"])))
def test_every_encoding_codec_and_page_version_is_read(rows, layout, version):
    sizes = {"row_group_size": 1700, "data_page_size": 600, "write_batch_size": 97}
    pq.write_table(rows, "a.parquet", data_page_version=version, **sizes, **LAYOUTS[layout])
    assert_same(read("a.parquet"), rows)


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_pyarrow_reads_what_we_write(catalog, warehouse, rows, codec):
    properties = {"write.parquet.compression-codec": codec, "write.parquet.page-size-bytes": "900"}
    catalog.create_table("a.b", rows=rows, properties=properties)
    (path,) = warehouse.rglob("*.parquet")
    assert_same(pq.read_table(path, page_checksum_verification=True), rows)
    chunk = pq.read_metadata(path).row_group(0).column(1)
    assert chunk.has_offset_index
    assert chunk.statistics.null_count == rows["int"].null_count
    assert chunk.statistics.min == min(rows["int"].drop_null().to_pylist(), default=None)


def test_int96_timestamps_are_read():
    rows = pa.table({"at": pa.array([-1, None, 2**62 + 1], pa.timestamp("ns"))})
    pq.write_table(rows, "a.parquet", use_deprecated_int96_timestamps=True)
    assert read("a.parquet") == rows


@pytest.mark.parametrize("item", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("is_fixed_size", [False, True])
def test_vectors_of_any_precision_and_list_type_are_searched(catalog, item, is_fixed_size):
    matrix = np.random.default_rng(0).standard_normal((700, 24)).astype(item)
    column = pa.FixedSizeListArray.from_arrays(matrix.ravel(), 24)
    column = column if is_fixed_size else column.cast(pa.list_(column.type.value_type))
    pq.write_table(pa.table({"id": range(700), "emb": column}), "a.parquet", data_page_size=1000)
    assert np.array_equal(read("a.parquet")["emb"].to_pylist(), matrix)
    table = catalog.create_table("a.b", rows=vecberg.read_files("a.parquet"), vectors="emb")
    assert table.search(matrix[123].astype(np.float32), k=1).to_numpy("id").tolist() == [123]


def test_a_page_that_fails_its_checksum_is_refused():
    options = {"compression": "none", "use_dictionary": False, "write_page_checksum": True}
    pq.write_table(pa.table({"a": range(1000)}), "a.parquet", **options)
    with open("a.parquet", "r+b") as file:
        file.seek(4000)
        file.write(b"x")
    with pytest.raises(vecberg.VecbergError, match=r'a\.parquet: column "a": .* checksum'):
        read("a.parquet")


@needs_corpus
def test_every_public_file_reads_as_pyarrow_reads_it():
    paths = [p for p in CORPUS.parent.rglob("*.parquet") if p.name not in PYARROW_CANNOT_JUDGE]
    assert paths
    for path in paths:
        assert_same(read(path), pq.ParquetFile(path).read())


@needs_corpus
def test_public_files_read_as_their_published_values():
    for published in CORPUS.glob("*_expect.csv"):
        table = read(str(published).replace("_expect.csv", ".parquet"))
        cells = [["" if v is None else str(v) for v in row.values()] for row in table.to_pylist()]
        with published.open() as file:
            assert cells == list(csv.reader(file))[1:]


@needs_corpus
def test_public_files_beyond_pyarrow_read_as_their_writers_meant():
    microseconds = read(CORPUS / "int96_from_spark.parquet")["a"].cast(pa.int64()).to_pylist()
    assert microseconds == [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]
    (pairs,) = read(CORPUS / "incorrect_map_schema.parquet")["my_map"].to_pylist()
    assert dict(pairs) == {"name": "report", "parent": "another"}

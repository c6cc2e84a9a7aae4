"""Schemas, their forms, and encoding and decoding with resolution."""

import datetime as dt
import hashlib
import io
import json
import random
import re
import uuid
import warnings
from decimal import Decimal

import avro.schema
import fastavro
import numpy as np
import pytest
from avro_cases import Generator, decimal, definitions, record, shared, timestamp

from vecberg import CorruptDataError, InvalidInputError, Schema


def read_as(reader, writer, value):
    writer = Schema(writer)
    return Schema(reader).decode(writer.encode(value), writer)


def enum(*symbols, **rest):
    return {"type": "enum", "name": "Size", "symbols": list(symbols)} | rest


def array(items):
    return {"type": "array", "items": items}


def test_the_canonical_forms_of_apache_avro():
    text = re.sub(r"(?m)^(//|#).*\n", "", shared("corpus/avro/schema-tests.txt").read_text())
    pattern = r"<<INPUT(.*?)(?:\nINPUT)?\n<<canonical (.*?)\n(?:<<fingerprint (\S+))?"
    found = re.findall(pattern, text, re.DOTALL)
    assert len(found) == text.count("<<canonical") > 30
    for given, canonical, fingerprint in found:
        schema = Schema(given)
        assert schema.canonical == canonical
        assert not fingerprint or schema.crc64 == int(fingerprint) % 2**64


def test_the_schemas_and_values_of_apache_avro():
    folder = shared("corpus/avro")
    for path in [*folder.rglob("*.avsc"), *folder.rglob("schema.json")]:
        schema = Schema(path.read_text())
        assert schema.canonical == fastavro.schema.to_parsing_canonical_form(
            json.loads(schema.text)
        )
        assert schema.breaks(schema) == []
    weather = Schema((folder / "schemas/weather.avsc").read_text())
    for line in (folder / "weather.json").read_text().splitlines():
        assert weather.decode_json(weather.encode_json(line)) == line


def test_fingerprints():
    found = Schema({"type": "int"}).fingerprints()
    assert (found.canonical, found.length, found.crc64) == ('"int"', 5, "7275d51a3f395c8f")
    assert found.md5 == hashlib.md5(b'"int"').hexdigest()
    assert found.sha256 == hashlib.sha256(b'"int"').hexdigest()


def test_the_second_canonicalizer_is_that_of_apaches_python_library():
    stray = record(a=("int", {"size": 4}), b={"type": "long", "doc": "x"}) | {"type": "error"}
    differences = 0
    for given in [stray, *(Generator(random.Random(seed)).record(3, []) for seed in range(300))]:
        schema = Schema(given)
        with warnings.catch_warnings(action="ignore"):
            theirs = avro.schema.parse(schema.text).canonical_form
        assert schema.fingerprints("python-1").canonical == theirs
        differences += theirs != schema.canonical
    assert differences > 30


def test_random_values_agree_with_fastavro():
    for seed in range(300):
        generator = Generator(random.Random(seed))
        given = generator.record(3, [])
        given = json.loads(json.dumps(given).replace("logicalType", "note"))
        schema = Schema(given)
        data = schema.encode_json(json.dumps(generator.value(given, definitions(given))))
        assert schema.decode(data) == fastavro.schemaless_reader(io.BytesIO(data), given), seed


def test_logical_types_are_pythons_own():
    fixed = {"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}
    for schema, value in [
        (decimal(38, 10), Decimal("-1234567890123456789012345678.0123456789")),
        ({"type": "int", "logicalType": "date"}, dt.date(1969, 12, 31)),
        ({"type": "int", "logicalType": "time-millis"}, dt.time(23, 59, 59, 999000)),
        (timestamp("micros"), dt.datetime(1, 1, 1, microsecond=1, tzinfo=dt.UTC)),
        ({"type": "long", "logicalType": "local-timestamp-millis"}, dt.datetime(2026, 3, 1, 9)),
        ({"type": "string", "logicalType": "uuid"}, uuid.UUID(int=7)),
        (fixed, uuid.UUID(int=7)),
        (timestamp("nanos"), 1_700_000_000_123_456_789),
    ]:
        assert read_as(schema, schema, value) == value


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (decimal(9, 2), Decimal("1.234")),
        (decimal(50, 2), Decimal("1.23")),
        (timestamp("millis"), dt.datetime(2026, 3, 1, microsecond=1, tzinfo=dt.UTC)),
        (timestamp("micros"), dt.datetime(2026, 3, 1, 9)),
        ('"int"', 2**31),
        ('"string"', b"bytes"),
        (record(id="long"), {"id": 1, "stray": 2}),
        ('"long"', object()),
    ],
)
def test_a_value_that_would_change_is_refused(schema, value):
    with pytest.raises(InvalidInputError):
        Schema(schema).encode(value)


def test_a_union_takes_the_branch_that_keeps_the_value():
    schema = ["bytes", {"type": "map", "values": "string"}, "float", "string", "double"]
    for value in [b"\xff", "\xff", 0.1, {"a": "b"}]:
        assert read_as(schema, schema, value) == value
        assert read_as(schema[::-1], schema[::-1], value) == value


def test_a_union_does_not_round_an_integer_that_it_can_hold():
    for schema, value in [(["double", "long"], 2**53 + 1), (["float", "int"], 2**24 + 1)]:
        assert read_as(schema, schema, value) == value


def test_numpy_vectors_are_arrays():
    vector = np.random.default_rng(1).normal(size=3000).astype(np.float32)
    assert read_as(array("float"), array("float"), vector) == vector.tolist()


def test_resolution():
    assert read_as(enum("L", "M", "S"), enum("S", "M", "L"), "S") == "S"
    assert read_as(enum("S", "M", default="M"), enum("S", "L"), "L") == "M"
    assert read_as(["null", "long"], '"int"', 7) == 7
    assert read_as('"float"', '"long"', 2**24 + 1) == 2**24
    assert read_as('"bytes"', '"string"', "é") == "é".encode()
    assert read_as(decimal(12, 2), decimal(9, 2), "1.50") == Decimal("1.50")
    assert read_as(record(b=("bytes", {"default": "\u00ff"})), record(), {}) == {"b": b"\xff"}
    renamed = record("New", b=("long", {"aliases": ["a"]})) | {"aliases": ["shop.Item"]}
    assert read_as(renamed, record(x=array("string"), a="int"), {"x": ["y"], "a": 1}) == {"b": 1}


def test_a_field_keeps_its_value_against_anothers_alias():
    reader = record(b=("int", {"aliases": ["a"], "default": 0}), a="int")
    assert read_as(reader, record(a="int"), {"a": 5}) == {"b": 0, "a": 5}


def test_recursive_types_resolve():
    writer = record("Node", next=["null", "Node"])
    reader = record("Node", n=("int", {"default": 1}), next=["Node", "null"])
    value = read_as(reader, writer, {"next": {"next": None}})
    assert value == {"n": 1, "next": {"n": 1, "next": None}}


def test_a_changed_logical_type_is_never_misread():
    for reader, writer in [
        (decimal(9, 4), decimal(9, 2)),
        (timestamp("micros"), timestamp("millis")),
    ]:
        with pytest.raises(InvalidInputError, match=r"^price: the writer has"):
            read_as(record(price=reader), record(price=writer), {"price": 123})


def test_each_break_has_its_path():
    line = record(
        "Line", price="double", size=enum("S", "L"), tags={"type": "map", "values": "long"}
    )
    changed = record("Line", price="float", size=enum("S"), tags={"type": "map", "values": ["int"]})
    breaks = Schema(record(id="long", lines=array(changed))).breaks(
        Schema(record(lines=array(line)))
    )
    assert [(found.path, found.kind) for found in breaks] == [
        ("id", "default"),
        ("lines[].price", "type"),
        ("lines[].size", "symbol"),
        ("lines[].tags{}", "branch"),
    ]


def test_arrays_may_come_in_blocks():
    assert Schema(array("int")).decode(b"\x02\x02\x03\x04\x04\x06\x02\x08\x00") == [1, 2, 3, 4]


def test_damage_is_an_error_that_names_the_place_and_no_value():
    schema = Schema(record(id="long", tags=array("string")))
    data = schema.encode({"id": 1, "tags": ["first", "secret"]})
    for size in range(len(data)):
        with pytest.raises(CorruptDataError):
            schema.decode(data[:size])
    with pytest.raises(CorruptDataError, match="1 bytes follow"):
        schema.decode(data + b"\0")
    with pytest.raises(CorruptDataError, match=r"^tags\[1\]: the string is not UTF-8$"):
        schema.decode(data.replace(b"secret", b"secre\xff"))


def test_messages_past_the_limits_are_refused():
    count = Schema('"long"').encode(2**40)
    for schema, data, cause in [
        (array("null"), count + b"\0", "more values"),
        (array("long"), count + b"\0", "cut short"),
        (record("Node", next=["null", "Node"]), b"\2" * 100_000 + b"\0", "nested too deeply"),
        (record("Node", next="Node"), b"", "nested too deeply"),
        ('"bytes"', bytes(2**26 + 1), "over the limit"),
    ]:
        with pytest.raises(CorruptDataError, match=cause):
            Schema(schema).decode(data)


def test_a_large_default_cannot_multiply_a_small_message():
    writer = Schema(array(record()))
    reader = Schema(array(record(text=("string", {"default": "x" * 100_000}))))
    with pytest.raises(CorruptDataError, match="more values"):
        reader.decode(Schema('"long"').encode(100_000) + b"\0", writer)


def test_defaults_that_would_take_quadratic_time_are_refused():
    symbols = [f"s{number}" for number in range(12_000)]
    wide = record("Wide", **dict.fromkeys(symbols, "int"))
    for kind, default in [
        (array(enum(*symbols)), symbols[-1:] * 12_000),
        (wide, dict.fromkeys(reversed(symbols), 0)),
    ]:
        with pytest.raises(InvalidInputError, match="too many steps"):
            Schema(record(x=(kind, {"default": default})))

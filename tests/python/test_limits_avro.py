"""Schemas, messages and requests past a limit are refused quickly, and in little memory."""

import json

import pytest
from limits import MIB, at_most, capped, limit, refused, sparse_file, varint
from test_limits_files import record

import vecberg
from vecberg import Reference, Schema


@pytest.fixture
def registry():
    return vecberg.load_registry("registry.db")


def arrays(depth):
    return '{"type":"array","items":' * depth + '"int"' + "}" * depth


@limit("Avro: A schema with its references", "src/avro VB_AVRO_MAX_SCHEMA_SIZE")
def test_a_long_schema(limit):
    at_most(limit, lambda size: Schema('"int"'.ljust(size)), f"{limit} bytes")


@limit("Avro: A schema with its references written", "src/avro VB_AVRO_MAX_FORM_SIZE")
def test_a_schema_whose_names_swell(limit):
    fixed = {"type": "fixed", "name": "F", "size": 1}
    schema = record("R", fixed, *["F"] * (limit // 500)) | {"namespace": "n" * 500}
    refused(lambda: Schema(schema), f"{limit} bytes")


@limit("Avro: A full name", "src/avro VB_AVRO_MAX_NAME_SIZE")
def test_a_long_name(limit):
    at_most(limit, lambda size: Schema(record("n" * size)), f"{limit} bytes")


@limit("Avro: Nesting of types", "src/avro VB_AVRO_MAX_DEPTH")
def test_types_and_values_that_nest_too_deeply(limit):
    at_most(limit, lambda depth: Schema(arrays(depth)), f"{limit} deep")
    chain = Schema(record("R", ["null", "R"]))
    refused(lambda: chain.decode(b"\2" * 1_000_000 + b"\0"), f"{limit} levels")


@limit("Avro: Nesting of JSON", "src/avro VB_AVRO_MAX_JSON_DEPTH")
def test_json_that_nests_too_deeply(limit):
    def nested(depth):
        Schema('{"type":"int","x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}")

    at_most(limit, nested, f"{limit} levels")
    refused(lambda: nested(1_000_000), f"{limit} levels")


@limit("Avro: Steps to resolve", "src/avro MAX_STEPS")
def test_schemas_that_pair_in_too_many_ways(limit):
    count = 2 * int(limit**0.5)
    names = [f"R{i}" for i in range(count)]
    writer = [record(name, "int") for name in names]
    each = {"type": "array", "items": names}
    shared = record("Any", *["int"] * count) | {"aliases": names}
    schemas = (
        record("T", writer, each),
        record("T", shared, {"type": "array", "items": "Any"}),
    )
    refused(lambda: Schema(schemas[1]).breaks(Schema(schemas[0])), f"{limit} steps")


@limit("Avro: Steps to encode", "src/avro FREE_STEPS")
def test_a_value_whose_members_are_all_out_of_order(limit):
    schema = Schema(record("R", *["int"] * (limit // 16)))
    value = {f"f{i}": 1 for i in reversed(range(limit // 16))}
    refused(lambda: schema.encode(value), "too many steps")


@limit("Avro: Breaks", "src/avro VB_AVRO_MAX_BREAKS")
def test_only_so_many_breaks_are_listed(limit):
    assert len(Schema(record("R", *["int"] * 2 * limit)).breaks(Schema(record("R")))) == limit


@limit("Avro: A message", "src/avro VB_AVRO_MAX_MESSAGE_SIZE")
def test_a_long_message(limit):
    def decode(size):
        Schema('"bytes"').decode(varint(size - 4) + bytes(size - 4))

    at_most(limit, decode, f"{limit} bytes", memory=5 * limit)


@limit("Avro: Values in a message, beyond", "src/avro VB_AVRO_MAX_EMPTY_VALUES")
def test_a_short_message_of_many_values(limit):
    nulls = Schema({"type": "array", "items": "null"})
    capped(lambda: nulls.decode(varint(limit) + b"\0"))
    for count in (limit + 256 * 5 + 1, 2**62):
        refused(lambda count=count: nulls.decode(varint(count) + b"\0"), "more values")


@limit("Avro: Values in a message of any", "src/avro VB_AVRO_MAX_VALUES")
def test_a_long_message_of_many_values(limit):
    flags = Schema({"type": "array", "items": "boolean"})
    refused(lambda: flags.decode(varint(limit + 1) + bytes(limit + 2)), "more values")


@limit("Registry: A schema's text", "src/registry VB_MAX_REGISTERED_SIZE")
def test_a_long_registered_text(registry, limit):
    at_most(limit, lambda size: registry.register("s", '"int"'.ljust(size)), f"{limit} bytes")
    at_most(
        limit,
        lambda size: registry.register(f"t{size}", '"int"', note="n" * size),
        f"{limit} bytes",
    )


@limit("Registry: A request", "src/registry VB_MAX_REGISTRY_BODY")
def test_a_long_request(registry, limit):
    refused(lambda: registry.register("s", '"int"'.ljust(limit)), f"{limit} bytes")


@limit("Registry: A file", "cli MAX_FILE_SIZE")
def test_a_long_file_of_a_schema(cli, limit):
    name = sparse_file("a.avsc", b"", 1024 * limit)

    def register():
        assert f"{limit} bytes" in cli("schema", "register", "s", name, status=1).stderr

    capped(register)


@limit("Registry: References", "src/registry VB_MAX_REFERENCES")
def test_too_many_references(registry, limit):
    registry.register("s", record("R"))
    many = [Reference("R", "s", 1)] * (limit + 1)
    refused(lambda: registry.register("t", record("T", "R"), references=many), str(limit))


@limit("Registry: Name", "src/registry VB_MAX_SUBJECT_SIZE")
def test_a_long_subject(registry, limit):
    at_most(limit, lambda size: registry.register("s" * size, '"int"'), f"{limit} bytes")
    at_most(limit, lambda n: registry.set_consumer("s" * limit, "c" * n, '"int"'), f"{limit} bytes")


@limit("Ingest: Messages", "src/api/ingest MAX_COMMIT_SIZE")
def test_too_large_a_commit(catalog, registry, limit):
    options = {"registry": registry, "topics": "t", "commit_size": limit + 1}
    refused(lambda: vecberg.ingest(catalog, "a.b", **options), "1 GiB")


@limit("Ingest: A file", "src/ingest/kafka MAX_FILE_SIZE")
def test_a_long_file_of_kafka_settings(cli, limit):
    name = sparse_file("kafka.properties", b"", 1024 * limit)

    def ingest():
        result = cli("ingest", "a.b", "--topic", "t", "--kafka-file", name, status=1)
        assert f"{limit // MIB} MiB" in result.stderr

    capped(ingest)


# What has no limit of its own takes time in proportion to its size.

MANY = 100_000
NAMES = [f"n{i}" for i in range(MANY)]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (record("R", *["int"] * MANY), {f"f{i}": 1 for i in range(MANY)}),
        ({"type": "array", "items": {"type": "enum", "name": "E", "symbols": NAMES}}, NAMES[:100]),
        ([{"type": "fixed", "name": name, "size": 0} for name in NAMES[:5000]], b""),
        (record("R") | {"aliases": NAMES} | dict.fromkeys(NAMES, 1), {}),
    ],
    ids=["fields", "symbols", "branches", "attributes"],
)
def test_time_and_memory_for_a_schema_of_many_parts(schema, value):
    def use():
        writer, reader = Schema(schema), Schema(json.dumps(schema) + " ")
        assert not reader.breaks(writer)
        assert reader.decode(writer.encode(value), writer) == value

    capped(use, memory=512 * MIB, seconds=5)

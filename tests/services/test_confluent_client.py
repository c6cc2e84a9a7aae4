"""Confluent's own client and serializers, unchanged, against the server."""

import datetime as dt
import json
from decimal import Decimal

import pytest
from avro_cases import decimal, record, timestamp
from confluent_kafka.schema_registry import (
    Metadata,
    MetadataProperties,
    RuleSet,
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    SchemaRegistryError,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

import vecberg

V1 = json.dumps(record(id="long", price=decimal(9, 2), at=timestamp("millis")))
V2 = json.dumps(record(id="long", brand=("string", {"default": "none"})))
ITEM = {"id": 7, "price": Decimal("123.45"), "at": dt.datetime(2026, 3, 1, tzinfo=dt.UTC)}


@pytest.fixture
def url(serve):
    return serve().url


@pytest.fixture
def client(url):
    return SchemaRegistryClient({"url": url})


def context():
    return SerializationContext("items", MessageField.VALUE, [])


@pytest.mark.parametrize(
    ("schema", "value"), [(V1, ITEM), ('{"type":"string"}', "Mug"), ('"bytes"', b"\0\xff")]
)
def test_messages_pass_both_ways(url, client, schema, value):
    theirs = AvroSerializer(client, schema)(value, context())
    registry = vecberg.load_registry(url)
    assert registry.decode(theirs) == value
    ours = registry.encode(registry.schema("items-value"), value)
    assert ours == theirs
    assert AvroDeserializer(SchemaRegistryClient({"url": url}))(ours, context()) == value


def test_a_guid_in_a_header_finds_the_schema(url, client):
    shared = context()
    serializer = AvroSerializer(
        client, V1, conf={"schema.id.serializer": header_schema_id_serializer}
    )
    message = serializer(ITEM, shared)
    deserializer = AvroDeserializer(SchemaRegistryClient({"url": url}), V2)
    assert deserializer(message, shared) == {"id": 7, "brand": "none"}


def test_serializers_that_only_look_up(url, client):
    client.register_schema("items-value", Schema(V1))
    for conf in [{}, {"use.latest.version": True}]:
        fresh = SchemaRegistryClient({"url": url})
        serializer = AvroSerializer(fresh, V1, conf={"auto.register.schemas": False} | conf)
        assert serializer(ITEM, context())[:5] == b"\0\0\0\0\1"


def test_references(url, client):
    client.register_schema("item", Schema(V1))
    references = [SchemaReference("shop.Item", "item", 1)]
    box = Schema(json.dumps(record("Box", item="shop.Item")), references=references)
    message = AvroSerializer(client, box)({"item": ITEM}, context())
    assert AvroDeserializer(SchemaRegistryClient({"url": url}))(message, context()) == {
        "item": ITEM
    }
    assert vecberg.load_registry(url).decode(message) == {"item": ITEM}
    assert client.get_referenced_by("item", 1) == [2]


def test_the_clients_calls(client):
    metadata = Metadata(None, MetadataProperties({"major": "1"}), None)
    first = Schema(V1, metadata=metadata, rule_set=RuleSet(None, None, None))
    assert client.register_schema("a/b", first, normalize_schemas=True) == 1
    assert client.test_compatibility("a/b", Schema(V2), verbose=True)
    assert not client.test_compatibility_all_versions("a/b", Schema('"int"'))
    assert client.register_schema_full_response("a/b", Schema(V2)).version == 2
    client.clear_caches()
    assert client.get_subjects() == client.get_subjects_by_schema_id(1) == ["a/b"]
    assert client.get_versions("a/b") == [1, 2]
    assert client.lookup_schema("a/b", Schema(V1)).version == 1
    assert client.get_latest_with_metadata("a/b", {"major": "1"}).version == 2
    assert (
        client.get_schema(2).schema_str == client.get_latest_version("a/b").schema.schema_str == V2
    )
    assert [found.version for found in client.get_schema_versions(2)] == [2]
    assert (client.get_schema_types(), client.get_contexts()) == (["AVRO"], ["."])

    client.set_compatibility("a/b", "full")
    assert (client.get_compatibility("a/b"), client.get_compatibility()) == ("FULL", "BACKWARD")
    assert client.delete_config("a/b").compatibility_level.value == "FULL"
    assert client.update_mode("a/b", "READONLY") == client.get_mode("a/b") == "READONLY"
    assert (client.delete_mode("a/b"), client.get_global_mode()) == ("READONLY", "READWRITE")

    with pytest.raises(SchemaRegistryError) as refusal:
        client.register_schema("a/b", Schema('"int"'))
    assert refusal.value.http_status_code == 409
    assert client.delete_version("a/b", 2) == 2
    assert client.delete_subject("a/b") == [1]
    assert client.delete_subject("a/b", permanent=True) == [1, 2]

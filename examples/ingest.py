"""From Avro events to searchable rows, through a bad change of their schema and a good one.

It runs a mock Kafka broker in this process, and keeps the table in a temporary folder. It needs
`pip install confluent-kafka`.
"""

import math
import tempfile
from typing import Any

from confluent_kafka import Producer

import vecberg

SUBJECT = "items-value"
FIELDS: list[dict[str, Any]] = [
    {"name": "id", "type": "long"},
    {"name": "title", "type": "string"},
    {"name": "emb", "type": {"type": "array", "items": "float"}},
]


def item_schema(fields: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "record", "name": "Item", "fields": fields}


def embed(text: str) -> list[float]:
    """A stand-in for a model: how often each letter comes."""
    counts = [text.lower().count(chr(letter)) for letter in range(ord("a"), ord("z") + 1)]
    return [count / math.hypot(*counts) for count in counts]


def main(warehouse: str) -> None:
    catalog = vecberg.load_catalog(warehouse=warehouse)
    registry = vecberg.load_registry(warehouse=warehouse)
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    (broker,) = producer.list_topics().brokers.values()

    def produce(*events: dict[str, Any]) -> None:
        schema = registry.schema(SUBJECT)
        for event in events:
            text = event.get("title") or event["name"]
            value = registry.encode(schema, event | {"emb": embed(text)})
            producer.produce("items", value, key=str(event["id"]))
        producer.flush()

    def ingest_and_search(text: str) -> None:
        done = vecberg.ingest(
            catalog,
            "shop.items",
            registry=registry,
            brokers=f"{broker.host}:{broker.port}",
            topics="items",
            vectors="emb",
            key="id",
            index="cosine",
            until_end=True,
        )
        print(f"Ingested {done.messages} events. Nearest to {text!r}:")
        for row in catalog.load_table("shop.items").search(embed(text), k=2):
            print("   ", row)

    registry.register(SUBJECT, item_schema(FIELDS))
    titles = ["coffee mug", "tea kettle", "garden hose", "desk lamp"]
    produce(*({"id": number, "title": title} for number, title in enumerate(titles)))
    ingest_and_search("coffee cup")

    # Avro lets a long become a double, but the table's key cannot follow.
    try:
        registry.register(SUBJECT, item_schema([{"name": "id", "type": "double"}, *FIELDS[1:]]))
    except vecberg.ValidationException as refusal:
        print(f"Rejected: {refusal}")

    name = {"name": "name", "type": "string", "aliases": ["title"]}
    price = {"name": "price", "type": ["null", "double"], "default": None}
    accepted = registry.register(SUBJECT, item_schema([FIELDS[0], name, FIELDS[2], price]))
    print(f"Accepted version {accepted.version}, which renames the title and adds a price.")
    produce({"id": 4, "name": "coffee cup", "price": 7.5})
    producer.produce("items", None, key="0")  # a tombstone: the mug is gone
    producer.flush()
    ingest_and_search("coffee cup")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)

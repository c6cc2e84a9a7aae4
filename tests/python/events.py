"""Kafka topics for the tests of ingest, filled by Confluent's producer."""

import contextlib
import io
import json
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import fastavro
from confluent_kafka import Producer

import vecberg

ITEM_FIELDS = {"id": "long", "title": "string", "emb": {"type": "array", "items": "float"}}


def record(name="Item", **fields):
    """Each field is a type, or a dict that has the type under "of" and further attributes."""
    members = []
    for field, given in fields.items():
        attributes = dict(given) if isinstance(given, dict) and "of" in given else {"of": given}
        members.append({"name": field, "type": attributes.pop("of"), **attributes})
    return {"type": "record", "name": name, "fields": members}


def optional(of, **attributes):
    return {"of": ["null", of], "default": None, **attributes}


def item(number, **changes):
    return {"id": number, "title": f"item {number}", "emb": [float(number), 1.0, 2.0]} | changes


def eventually(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def mock_cluster():
    """librdkafka's own broker, which makes topics of four partitions and keeps 5 MB of each."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    (broker,) = host.list_topics(timeout=60).brokers.values()
    yield f"{broker.host}:{broker.port}"


class Topic:
    """A new topic, and the table shop.items that takes it."""

    def __init__(self, brokers, warehouse, **settings):
        self.brokers, self.warehouse = brokers, warehouse
        self.name = f"items-{uuid.uuid4().hex[:8]}"
        self.subject = f"{self.name}-value"
        self.catalog = vecberg.load_catalog(warehouse=warehouse)
        self.registry = vecberg.load_registry(warehouse=warehouse)
        self.producer = Producer({"bootstrap.servers": brokers, **settings})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        del self.producer  # or it would keep calling a broker that is gone

    def writer(self, schema, subject=None):
        """Registers a schema, and gives a function that encodes a value in Confluent's framing."""
        version = self.registry.register(subject or self.subject, json.dumps(schema))
        frame = b"\0" + version.id.to_bytes(4)
        parsed = fastavro.parse_schema(schema)

        def encode(value):
            out = io.BytesIO()
            fastavro.schemaless_writer(out, parsed, value)
            return frame + out.getvalue()

        return encode

    def send(self, values, partition=0, key=None):
        for value in values:
            self.producer.produce(self.name, value, key, partition)
        assert self.producer.flush(60) == 0

    def ingest(self, **options):
        given = {"registry": self.registry, "brokers": self.brokers, "topics": self.name}
        return vecberg.ingest(self.catalog, "shop.items", until_end=True, **given | options)

    def arguments(self, *more):
        return ["ingest", "shop.items", "--brokers", self.brokers, "--topic", self.name, *more]

    @contextlib.contextmanager
    def ingesting(self, cli, *more):
        """Runs the command, and kills it at the end. `process.log()` gives its log's lines."""
        with tempfile.NamedTemporaryFile() as log:
            command = [cli.path, *self.arguments("--commit-interval", "20ms", *map(str, more))]
            with subprocess.Popen(
                command, stderr=log, stdout=subprocess.PIPE, text=True
            ) as process:
                process.text = Path(log.name).read_text
                process.log = lambda event: [
                    json.loads(line)
                    for line in process.text().splitlines(keepends=True)
                    if f'"event":"{event}"' in line and line.endswith("\n")
                ]
                try:
                    yield process
                finally:
                    process.kill()

    @property
    def table(self):
        return self.catalog.load_table("shop.items")

    def rows(self, name="shop.items", by="id"):
        try:
            rows = self.catalog.load_table(name).scan().to_arrow().to_pylist()
        except vecberg.NoSuchTableError:
            return []
        return sorted(rows, key=lambda row: row[by])

    def ids(self):
        return [row["id"] for row in self.rows()]

"""Ingest from Apache Kafka beside confluent-kafka, fastavro and PyIceberg together.

Both read the same topic of a broker on loopback into a new table, commit every 64 MiB of messages,
and store their offsets in the commit. The time is that of the whole call, connecting included. The
engines take turns, and the median of the rounds is reported: as Markdown on standard output, and
as JSON. Vecberg syncs its files; the peer does not.

Freshness is the time from producing one event to finding it as the nearest neighbour, in the table
of vector events, with a commit as soon as an event comes. Vecberg searches its index. The peer has
none, so it reads the vectors with PyIceberg and searches them with NumPy; the time until its commit
is shown as well.
"""

import argparse
import io
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import fastavro
import numpy as np
import pyarrow as pa
from commits import open_catalog
from confluent_kafka import Consumer, Producer, TopicPartition

import vecberg

sys.path.append(str(Path(__file__).parents[1] / "tests/services"))
import kafka

NAME = "bench.events"
PARTITIONS = 4
DIMENSION = 384
COMMIT_BYTES = 64 << 20
FIELDS = [
    ("id", "long", pa.int64()),
    ("ts", {"type": "long", "logicalType": "timestamp-micros"}, pa.timestamp("us", "UTC")),
    ("tenant", "string", pa.string()),
    ("title", "string", pa.string()),
    ("price", ["null", "double"], pa.float64()),
]
VECTOR_FIELD = ("emb", {"type": "array", "items": "float"}, pa.list_(pa.float32()))


class Stream:
    """A topic of events, with its schema."""

    def __init__(self, cluster: kafka.Kafka, registry_path: str, name: str, with_vectors: bool):
        self.name, self.brokers, self.with_vectors = name, cluster.brokers, with_vectors
        self.registry_path = registry_path
        self.count = 0
        self.random = np.random.default_rng(0)
        self.centres = self.random.standard_normal((200, DIMENSION), dtype=np.float32)
        fields = FIELDS + [VECTOR_FIELD] * with_vectors
        members = [{"name": field, "type": avro} for field, avro, _ in fields]
        schema = {"type": "record", "name": "Event", "fields": members}
        self.avro = fastavro.parse_schema(schema)
        self.arrow = pa.schema([(field, arrow) for field, _, arrow in fields])
        registered = vecberg.load_registry(registry_path).register(f"{name}-value", schema)
        self.frame = b"\0" + registered.id.to_bytes(4)
        cluster.create_topic(name, PARTITIONS)
        self.producer = Producer({"bootstrap.servers": self.brokers, "enable.idempotence": True})

    def make_event(self) -> tuple[dict, bytes]:
        number = self.count
        self.count += 1
        event = {
            "id": number,
            "ts": 1_790_000_000_000_000 + number * 1000,
            "tenant": f"tenant {number % 100}",
            "title": f"item {number * 2654435761 % 2**40}",
            "price": number % 9973 / 100 if number % 10 else None,
        }
        if self.with_vectors:
            noise = self.random.standard_normal(DIMENSION, dtype=np.float32)
            event["emb"] = (self.centres[number % len(self.centres)] + noise / 2).tolist()
        out = io.BytesIO()
        fastavro.schemaless_writer(out, self.avro, event)
        return event, self.frame + out.getvalue()

    def fill(self, count: int) -> None:
        for number in range(count):
            self.producer.produce(self.name, self.make_event()[1], partition=number % PARTITIONS)
            if number % 20_000 == 0:
                self.producer.flush()
        self.producer.flush()


class Peer:
    """The loop that one would write in Python."""

    def __init__(self, stream: Stream, folder: str):
        self.stream = stream
        catalog = open_catalog("pyiceberg", folder)
        catalog.create_namespace_if_not_exists("bench")
        self.table = catalog.create_table(NAME, stream.arrow)
        settings = {"bootstrap.servers": stream.brokers, "group.id": "peer"}
        settings |= {"enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
        self.consumer = Consumer(settings)
        self.consumer.assign([TopicPartition(stream.name, i, 0) for i in range(PARTITIONS)])

    def commit(self, rows: list[dict]) -> None:
        offsets = [place.offset for place in self.consumer.position(self.consumer.assignment())]
        batch = pa.Table.from_pylist(rows, self.stream.arrow)
        self.table.append(batch, snapshot_properties={"offsets": json.dumps(offsets)})

    def take(self, count: int) -> None:
        rows, size = [], 0
        while count:
            for message in self.consumer.consume(min(count, 10_000), 1):
                value = message.value()
                rows.append(fastavro.schemaless_reader(io.BytesIO(value[5:]), self.stream.avro))
                size += len(value)
                count -= 1
            if size >= COMMIT_BYTES or not count:
                self.commit(rows)
                rows, size = [], 0

    def nearest(self, query: list[float]) -> int:
        rows = self.table.scan(selected_fields=("id", "emb")).to_arrow()
        vectors = rows["emb"].combine_chunks().flatten().to_numpy().reshape(-1, DIMENSION)
        scores = np.einsum("ij,ij->i", vectors, vectors) - 2 * (vectors @ np.float32(query))
        return rows["id"][int(scores.argmin())].as_py()


def load_with_peer(stream: Stream, folder: str) -> None:
    peer = Peer(stream, folder)
    peer.take(stream.count)
    peer.consumer.close()


def load_with_vecberg(stream: Stream, folder: str, **options) -> None:
    vecberg.ingest(
        open_catalog("vecberg", folder),
        NAME,
        registry=vecberg.load_registry(stream.registry_path),
        brokers=stream.brokers,
        topics=stream.name,
        vectors=["emb"] * stream.with_vectors,
        commit_size=COMMIT_BYTES,
        until_end=True,
        **options,
    )


@dataclass
class Rate:
    per_second: float
    per_cpu_second: float

    def __str__(self) -> str:
        return f"{self.per_second:,.0f} ({self.per_cpu_second:,.0f})"


def measure_rates(stream: Stream, rounds: int, scratch: Path) -> dict[str, Rate]:
    engines = {"peer": load_with_peer, "vecberg": load_with_vecberg}
    if stream.with_vectors:
        engines["vecberg_indexing"] = lambda *given: load_with_vecberg(*given, index="l2")
    times = {name: [] for name in engines}
    for _ in range(rounds):
        for name, load in engines.items():
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                wall, cpu = time.perf_counter(), time.process_time()
                load(stream, folder)
                times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
                table = open_catalog("vecberg", folder).load_table(NAME)
                ids = table.scan(selected_fields=["id"]).to_arrow()["id"].to_numpy()
                assert np.array_equal(np.sort(ids), np.arange(stream.count)), name
    return {
        name: Rate(*(stream.count / statistics.median(part) for part in zip(*taken, strict=True)))
        for name, taken in times.items()
    }


def produce_one(stream: Stream) -> tuple[dict, float]:
    event, message = stream.make_event()
    started = time.perf_counter()
    stream.producer.produce(stream.name, message)
    stream.producer.flush()
    return event, started


def peer_freshness(stream: Stream, probes: int, folder: str) -> dict[str, list[float]]:
    peer = Peer(stream, folder)
    peer.take(stream.count)
    waits = {"peer, until its commit": [], "peer": []}
    for _ in range(probes):
        event, started = produce_one(stream)
        peer.take(1)
        waits["peer, until its commit"].append(time.perf_counter() - started)
        assert peer.nearest(event["emb"]) == event["id"]
        waits["peer"].append(time.perf_counter() - started)
    peer.consumer.close()
    return waits


def vecberg_freshness(stream: Stream, probes: int, folder: str) -> dict[str, list[float]]:
    load_with_vecberg(stream, folder, index="l2")
    table = open_catalog("vecberg", folder).load_table(NAME)
    program = shutil.which("vecberg", path=Path(sys.executable).parent) or "vecberg"
    command = [program, "ingest", NAME, "--warehouse", folder, "--registry", stream.registry_path]
    command += ["--brokers", stream.brokers, "--topic", stream.name]
    waits = []
    with subprocess.Popen([*command, "--commit-interval=0ms", "--log-level=error"]) as process:
        try:
            for _ in range(1 + probes):  # the first waits for the process to start
                event, started = produce_one(stream)
                while table.refresh().search(event["emb"], k=1).to_numpy("id")[0] != event["id"]:
                    assert time.perf_counter() < started + 60, "the event was never found"
                    time.sleep(0.001)
                waits.append(time.perf_counter() - started)
                time.sleep(0.05)
        finally:
            process.terminate()
    return {"vecberg": waits[1:]}


def report_rates(streams: list[Stream], rounds: int, scratch: Path) -> dict:
    print("\n## Events a second (and a CPU second)\n")
    print("| Events | Peer | Vecberg | Times | Vecberg, indexing too |\n" + "|---" * 5 + "|")
    results = {}
    for stream in streams:
        rates = measure_rates(stream, rounds, scratch)
        title = f"{stream.count:,} " + (
            f"with {DIMENSION} floats" if stream.with_vectors else "small"
        )
        ratio = rates["vecberg"].per_second / rates["peer"].per_second
        cells = [
            title,
            rates["peer"],
            rates["vecberg"],
            f"{ratio:.1f}",
            rates.get("vecberg_indexing", ""),
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        results[title] = {name: vars(rate) for name, rate in rates.items()}
    return results


def report_freshness(stream: Stream, probes: int, scratch: Path) -> dict:
    print(f"\n## Milliseconds from producing an event to finding it, of {probes}\n")
    print("| Engine | Median | Longest |\n|---|---|---|")
    results = {}
    for measure in (peer_freshness, vecberg_freshness):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            results |= measure(stream, probes, folder)
    for name, waits in results.items():
        print(f"| {name} | {statistics.median(waits) * 1000:.1f} | {max(waits) * 1000:.1f} |")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the events, one round")
    parser.add_argument("--output", type=Path, default=Path("build/bench-ingest.json"))
    arguments = parser.parse_args()
    scratch = arguments.output.parent.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    rounds, divisor = (1, 10) if arguments.quick else (3, 1)

    peers = ("confluent-kafka", "fastavro", "pyiceberg")
    results = {"versions": {name: version(name) for name in peers} | {"kafka": kafka.VERSION}}
    with kafka.kafka() as cluster, tempfile.TemporaryDirectory(dir=scratch) as folder:
        small = Stream(cluster, f"{folder}/registry.db", "small", with_vectors=False)
        vectors = Stream(cluster, f"{folder}/registry.db", "vectors", with_vectors=True)
        small.fill(3_000_000 // divisor)
        vectors.fill(150_000 // divisor)
        results["rates"] = report_rates([small, vectors], rounds, scratch)
        results["freshness"] = report_freshness(vectors, 5 if arguments.quick else 20, scratch)
        del small, vectors
    arguments.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()

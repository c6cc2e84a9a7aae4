"""Measures Avro beside warmed-up Java Avro, and the registry over HTTP as it fills."""

import argparse
import json
import os
import random
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import vecberg

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "services"))
import servers  # noqa: E402


def record(name, **fields):
    listed = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "namespace": "shop", "fields": listed}


def order_schema(number):
    """About 900 bytes, with nesting, docs, defaults and logical types."""
    money = {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}
    line = record("Line", sku="string", units="int", price=money)
    schema = record(
        f"Order{number}",
        id="long",
        placed={"type": "long", "logicalType": "timestamp-millis"},
        state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID", "SENT", "LOST"]},
        lines={"type": "array", "items": line},
        labels={"type": "map", "values": "string"},
        emb={"type": "array", "items": "float"},
    )
    coupon = {
        "name": "coupon",
        "type": ["null", "string"],
        "default": None,
        "doc": "If one was used",
    }
    return json.dumps(schema | {"fields": [*schema["fields"], coupon], "doc": "A customer's order"})


def decoding_cases(rng):
    small = record("Item", id="long", title="string", units="int", price=["null", "double"])
    added = {"name": "brand", "type": "string", "default": "none"}
    changed = record("Item", id="long", price=["null", "double"], units="long")
    changed["fields"].append(added)
    embedded = record("Item", id="long", title="string", emb={"type": "array", "items": "float"})

    def item():
        title = "".join(rng.choices("abcdefgh ", k=rng.randint(4, 24)))
        return {"id": rng.randrange(10**9), "title": title}

    items = [
        item() | {"units": rng.randrange(500), "price": rng.choice([None, rng.random()])}
        for _ in range(20_000)
    ]
    vectors = [item() | {"emb": [rng.random() for _ in range(384)]} for _ in range(500)]
    yield "decode small records", small, small, items
    yield "decode them as a changed reader", small, changed, items
    yield "decode records of 384 floats", embedded, embedded, vectors


def compare(name, build, *arguments):
    java = ["java", "-XX:+UseParallelGC", "-cp", servers.maven_classpath(servers.AVRO)]
    programs = [[build / "bench_avro"], [*java, ROOT / "bench/avro_speed/AvroSpeed.java"]]
    results = [
        subprocess.run([*program, *map(str, arguments)], check=True, capture_output=True, text=True)
        for program in programs
    ]
    (ours, our_sum), (theirs, their_sum) = (map(int, result.stdout.split()) for result in results)
    assert our_sum == their_sum, "the two did not get the same results"
    print(f"| {name} | {ours:,} | {theirs:,} | {ours / theirs:.1f} |", flush=True)


def measure_avro(folder, build, seconds):
    print("| A second, on one thread | Vecberg | Java Avro | Ratio |\n|---|--:|--:|--:|")
    path = folder / "input"
    path.write_text("".join(order_schema(number) + "\n" for number in range(1000)))
    compare("parse and fingerprint schemas", build, seconds, "parse", path)
    for name, writer, reader, values in decoding_cases(random.Random(1)):
        messages = map(vecberg.Schema(writer).encode, values)
        path.write_bytes(b"".join(struct.pack("<I", len(data)) + data for data in messages))
        compare(name, build, seconds, "decode", json.dumps(writer), json.dumps(reader), path)


class Client:
    """One connection, with as little of Python's own time in a request as can be."""

    def __init__(self, url):
        self.socket = socket.create_connection((servers.HOST, int(url.rpartition(":")[2])))
        self.replies = self.socket.makefile("rb")

    def ask(self, method, path, body=None):
        data = json.dumps(body) if body else ""
        head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
        self.socket.sendall((head + data).encode())
        status, size = self.replies.readline(), 0
        while (line := self.replies.readline()) != b"\r\n":
            size = int(line[15:]) if line.startswith(b"Content-Length:") else size
        reply = self.replies.read(size)
        assert b" 200 " in status, reply


def registration(number):
    return "POST", f"/subjects/s{number}/versions", {"schema": order_schema(number)}


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_requests(server, client, stored, count):
    rng = random.Random(2)
    picks = [rng.randrange(stored) for _ in range(count)]
    keys = [f"{vecberg.Schema(order_schema(number)).crc64:016x}" for number in picks]
    for name, requests in {
        "schema by id": [("GET", f"/schemas/ids/{number + 1}") for number in picks],
        "latest version": [("GET", f"/subjects/s{number}/versions/latest") for number in picks],
        "fingerprint": [("POST", "/fingerprints", {"crc64": key}) for key in keys],
        "register a known schema": list(map(registration, picks)),
        "register a new schema": list(map(registration, range(stored, stored + count // 10))),
    }.items():
        start, cpu = time.perf_counter(), cpu_seconds(server)
        for request in requests:
            client.ask(*request)
        rate = len(requests) / (time.perf_counter() - start)
        cost = (cpu_seconds(server) - cpu) / len(requests)
        print(f"| {name} | {stored:,} | {rate:,.0f} | {cost * 1e6:.0f} |", flush=True)


def measure_http(folder, build, stored, count):
    # It is filled in memory, where a commit needs no disk, and measured on the disk.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        registry = vecberg.load_registry(f"{memory}/registry.db")
        for number in range(stored):
            registry.register(f"s{number}", order_schema(number))
        address = folder / f"{stored}.db"
        with address.open("wb", buffering=0) as file:
            file.write(Path(memory, "registry.db").read_bytes())
            os.fsync(file.fileno())
    command = [
        build / "cli/vecberg",
        "serve",
        "--listen",
        f"{servers.HOST}:0",
        "--registry",
        address,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            measure_requests(server, Client(server.stdout.readline().decode()), stored, count)
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--only", choices=["avro", "http"])
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        if options.only != "http":
            measure_avro(Path(folder), options.build, 0.25 if options.quick else 1)
        if options.only != "avro":
            print("\n| One client, SQLite | Schemas stored | A second | Server's CPU, µs |")
            print("|---|--:|--:|--:|")
            for stored in [1000, 10_000 if options.quick else 100_000]:
                measure_http(Path(folder), options.build, stored, 3000 if options.quick else 10_000)


if __name__ == "__main__":
    main()

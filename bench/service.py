"""Searches `vecberg serve` beside pgvector's HNSW, both over TCP on loopback.

pgvector gets the least effort that reaches the target recall, and Vecberg the least that matches
the recall that pgvector then has. Both take binary vectors, and return ids and distances.

The clients are bare sockets with requests encoded beforehand, so that neither is held back by a
driver. PostgreSQL uses a prepared statement, and has its table and index in its buffers.
Vecberg looks at the catalog for every request; a second row shows it with `max_staleness_ms`.
"""

import argparse
import base64
import getpass
import json
import multiprocessing
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
from system import rising
from system_vecberg import RECALLS

import vecberg

sys.path.append(str(Path(__file__).parents[1] / "tests/services"))
import servers

K = 10
PACKAGES = ["pgvector=0.8.1", "postgresql=18"]
OPERATORS = {"l2": ("vector_l2_ops", "<->"), "cosine": ("vector_cosine_ops", "<=>")}
GRAPHS = [(16, 64), (16, 200)]  # m and ef_construction; the first are pgvector's defaults
ROUNDS = 3


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((servers.HOST, port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def exchange(self, request: bytes, ending: bytes) -> bytes:
        self.socket.sendall(request)
        reply = b""
        while not reply.endswith(ending):
            piece = self.socket.recv(1 << 16)
            if not piece or b'{"error"' in piece:
                raise RuntimeError(f"the request failed: {reply + piece!r}")
            reply += piece
        return reply


@dataclass(frozen=True)
class Contestant:
    """A system at one effort."""

    name: str
    connect: Callable[[], Connection]
    requests: list[bytes]
    ending: bytes
    ids_of: Callable[[bytes], list[int]]

    def recall(self, data: datasets.Dataset) -> float:
        connection = self.connect()
        with connection.socket:
            replies = [connection.exchange(request, self.ending) for request in self.requests]
        return data.recall(np.array([(self.ids_of(reply) + [-1] * K)[:K] for reply in replies]))


def vecberg_at(port: int, data: datasets.Dataset, recall: float, **more: int) -> Contestant:
    def request(query: np.ndarray) -> bytes:
        packed = base64.b64encode(query.astype("<f4").tobytes()).decode()
        body = json.dumps({"query": packed, "k": K, "recall": recall, **more})
        head = f"POST /v1/tables/bench.vectors/search HTTP/1.1\r\nHost: {servers.HOST}\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()

    def ids_of(reply: bytes) -> list[int]:
        return [row["id"] for row in json.loads(reply.partition(b"\r\n\r\n")[2])["rows"]]

    requests = list(map(request, data.queries))
    name = f"Vecberg, recall={recall:.3f}" + "".join(f", {key}={more[key]}" for key in more)
    return Contestant(name, lambda: Connection(port), requests, b"]\n}", ids_of)


@contextmanager
def vecberg_server(data: datasets.Dataset, folder: Path) -> Iterator[int]:
    vectors = pa.FixedSizeListArray.from_arrays(data.base.reshape(-1), data.base.shape[1])
    rows = pa.table({"id": np.arange(len(data.base)), "emb": vectors})
    catalog = vecberg.load_catalog(warehouse=folder / "warehouse")
    catalog.create_table("bench.vectors", rows=rows, vectors="emb").create_index(metric=data.metric)
    port = servers.free_port()
    command = [shutil.which("vecberg", path=Path(sys.executable).parent) or "vecberg", "serve"]
    command += ["--warehouse", folder / "warehouse", "--listen", f"{servers.HOST}:{port}"]
    with servers.running([*command, "--log-level", "warning"], lambda: servers.accepts(port)):
        yield port


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack(">i", len(body) + 4) + body


READY = message(b"Z", b"I")


def binary_vector(vector: np.ndarray) -> bytes:
    """As a field of PostgreSQL's protocol."""
    header = struct.pack(">ihh", 4 + 4 * len(vector), len(vector), 0)
    return header + vector.astype(">f4").tobytes()


def postgres_ids(reply: bytes) -> list[int]:
    ids, at = [], 0
    while at < len(reply):
        kind, size = struct.unpack_from(">ci", reply, at)
        if kind == b"E":
            raise RuntimeError(f"the query failed: {reply!r}")
        if kind == b"D":
            ids.append(struct.unpack_from(">q", reply, at + 11)[0])
        at += 1 + size
    return ids


def postgres_connection(port: int, sql: str) -> Connection:
    connection = Connection(port)
    connection.exchange(message(b"", b"\0\3\0\0user\0bench\0database\0postgres\0\0"), READY)
    postgres_ids(connection.exchange(message(b"Q", sql.encode() + b"\0"), READY))
    return connection


def pgvector_at(port: int, data: datasets.Dataset, graph: str, effort: int) -> Contestant:
    distance = f"emb {OPERATORS[data.metric][1]} $1"
    setup = (
        f"SET hnsw.ef_search = {effort}; SET enable_seqscan = off; "
        "SET plan_cache_mode = force_generic_plan; "
        f"PREPARE q(vector) AS SELECT id, {distance} FROM items ORDER BY 2 LIMIT {K}"
    )
    run = message(b"E", b"\0\0\0\0\0") + message(b"S")
    requests = [
        message(b"B", b"\0q\0\0\1\0\1\0\1" + binary_vector(query) + b"\0\1\0\1") + run
        for query in data.queries
    ]
    name = f"pgvector, {graph}, ef_search={effort}"
    return Contestant(name, lambda: postgres_connection(port, setup), requests, READY, postgres_ids)


def load_postgres(psql: list[str], data: datasets.Dataset) -> None:
    table = f"CREATE TABLE items (id bigint, emb vector({data.base.shape[1]}) STORAGE PLAIN)"
    steps = [
        "CREATE EXTENSION vector",
        table,
        "COPY items FROM STDIN (FORMAT binary)",
        "VACUUM ANALYZE",
    ]
    rows = (struct.pack(">hiq", 2, 8, i) + binary_vector(row) for i, row in enumerate(data.base))
    copied = b"PGCOPY\n\xff\r\n\0" + bytes(8) + b"".join(rows) + b"\xff\xff"
    subprocess.run([*psql, *(f"--command={step}" for step in steps)], input=copied, check=True)


@contextmanager
def postgres_server(data: datasets.Dataset, folder: Path, prefix: Path) -> Iterator[int]:
    owner = "nobody" if getpass.getuser() == "root" else None  # the server refuses to be root
    home, programs, port = folder / "postgres", prefix / "bin", servers.free_port()
    home.mkdir()
    if owner:
        folder.chmod(0o755)
        shutil.chown(home, owner)
    create = [programs / "initdb", home, "--no-sync", "--no-locale", "--auth=trust", "-U", "bench"]
    subprocess.run(create, check=True, stdout=subprocess.DEVNULL, user=owner, cwd=home)
    megabytes = 128 + 3 * data.base.nbytes // 2**20
    serve = [programs / "postgres", "-D", home, "-h", servers.HOST, "-p", port, "-k", ""]
    serve += [f"--shared_buffers={megabytes}MB", f"--maintenance_work_mem={megabytes}MB"]
    serve += ["--jit=off", "--fsync=off", "--autovacuum=off", "--dynamic_shared_memory_type=mmap"]
    place = ["-h", servers.HOST, "-p", str(port), "-U", "bench", "-d", "postgres"]

    def is_ready() -> bool:
        return subprocess.run([programs / "pg_isready", "-q", *place]).returncode == 0

    with servers.running(serve, is_ready, stop=signal.SIGINT, user=owner, cwd=home):
        load_postgres([str(programs / "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", *place], data)
        yield port


def least_effort(
    data: datasets.Dataset, target: float, efforts: list, at: Callable[..., Contestant]
) -> float:
    low, high = 0, len(efforts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if at(efforts[middle]).recall(data) >= target else (middle + 1, high)
        )
    return efforts[low]


def drive(contestant: Contestant, offset: int, seconds: float, barrier, results) -> None:
    connection, requests, ending = contestant.connect(), contestant.requests, contestant.ending
    for request in requests:
        connection.exchange(request, ending)
    barrier.wait()
    times = [time.perf_counter()]
    while times[-1] - times[0] < seconds:
        connection.exchange(requests[(offset + len(times)) % len(requests)], ending)
        times.append(time.perf_counter())
    results.put(np.diff(times))


def measure(contestant: Contestant, clients: int, seconds: float) -> tuple[float, np.ndarray]:
    """Queries a second, and each one's seconds. A client asks again as soon as it is answered."""
    context = multiprocessing.get_context("fork")
    barrier, results = context.Barrier(clients), context.Queue()
    step = len(contestant.requests) // clients
    processes = [
        context.Process(target=drive, args=(contestant, i * step, seconds, barrier, results))
        for i in range(clients)
    ]
    for process in processes:
        process.start()
    latencies = [results.get(timeout=seconds + 300) for _ in processes]
    for process in processes:
        process.join()
    return sum(len(part) / part.sum() for part in latencies), np.concatenate(latencies)


def race(data: datasets.Dataset, contestants: list[Contestant], seconds: float) -> None:
    """They take turns, and each one's median round counts."""
    for clients in (1, 2 * len(os.sched_getaffinity(0))):
        rounds = [[measure(each, clients, seconds) for each in contestants] for _ in range(ROUNDS)]
        medians = [
            sorted(own, key=lambda result: result[0])[ROUNDS // 2]
            for own in zip(*rounds, strict=True)
        ]
        for contestant, (rate, latencies) in zip(contestants, medians, strict=True):
            spread = " | ".join(f"{ms:.3f}" for ms in np.percentile(latencies, [50, 95, 99]) * 1e3)
            print(
                f"| {data.name} | {contestant.name} | {contestant.recall(data):.3f} | {clients} "
                f"| {rate:,.0f} | {rate / medians[-1][0]:.2f} | {spread} |",
                flush=True,
            )


def compare(
    data: datasets.Dataset, folder: Path, prefix: Path, options: argparse.Namespace
) -> None:
    with vecberg_server(data, folder) as ours, postgres_server(data, folder, prefix) as theirs:
        vecberg_with = partial(vecberg_at, ours, data)
        for links, candidates in GRAPHS[:1] if options.quick else GRAPHS:
            graph = f"m={links}, ef_construction={candidates}"
            build = (
                "DROP INDEX IF EXISTS graph; CREATE INDEX graph ON items "
                f"USING hnsw (emb {OPERATORS[data.metric][0]}) WITH ({graph})"
            )
            postgres_connection(theirs, build).socket.close()
            at = partial(pgvector_at, theirs, data, graph)
            peer = at(least_effort(data, options.recall, rising(K, 1000), at))
            # Its least effort may pass the target by far, and Vecberg must then do as well.
            recall = least_effort(data, peer.recall(data), RECALLS, vecberg_with)
            both = [vecberg_with(recall), vecberg_with(recall, max_staleness_ms=10)]
            race(data, [*both, peer], options.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["fashion", "glosses"])
    parser.add_argument("--recall", type=float, default=0.95)
    parser.add_argument("--seconds", type=float, default=2, help="of each round")
    parser.add_argument("--rows", type=int, help="use only the first of each set")
    parser.add_argument("--quick", action="store_true", help="only pgvector's default graph")
    parser.add_argument("--prefix", type=Path, help=f"a conda environment that has {PACKAGES}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        prefix = options.prefix or Path(scratch, "conda")
        if not options.prefix:
            install = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *PACKAGES]
            subprocess.run(install, check=True, stdout=sys.stderr)
        print("| Set | System | Recall | Clients | Queries/s | Ratio | p50 ms | p95 ms | p99 ms |")
        print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
        for name in options.sets:
            data = datasets.load(name)
            if options.rows:
                data = replace(data, name=f"{name}-{options.rows}", base=data.base[: options.rows])
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                compare(data, Path(folder), prefix, options)


if __name__ == "__main__":
    main()

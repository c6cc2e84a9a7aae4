"""Each feature through each interface. All run in the folder of the inputs.

A feature is a method that takes a `Call`. An interface that lacks the method lacks the feature.
"""

import base64
import json
import subprocess
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq
from serving import Server

import vecberg

TABLE = "t.items"
FIELDS = ["id", "title"]
RAISE = "price = price + 1"


class Call(NamedTuple):
    feature: str
    serial: int
    name: str = ""  # of the table, subject or file that the call makes or uses
    text: str = ""  # its filter, CSV file, schema or brokers


class Interface:
    def has(self, feature: str) -> bool:
        return hasattr(self, feature)

    def prepare(self, call: Call) -> None:
        """Does what a caller would have done beforehand."""

    def seconds(self, call: Call) -> float:
        self.prepare(call)
        started = time.perf_counter()
        getattr(self, call.feature)(call)
        return time.perf_counter() - started

    def close(self) -> None:
        pass


class C(Interface):
    program = Path(__file__).parents[2] / "build/bench_width"

    def __init__(self):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([self.program], stdin=pipe, stdout=pipe, text=True)

    def has(self, feature):
        return True

    def seconds(self, call):
        print(*call, sep="\t", file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def close(self):
        self.process.communicate()


class Python(Interface):
    def __init__(self):
        self.catalog, self.registry = vecberg.load_catalog(), vecberg.load_registry()
        self.table = self.catalog.load_table(TABLE)
        self.queries = np.load("queries.npy")

    def search(self, call, **options):
        query = self.queries[call.serial % len(self.queries)]
        self.table.search(query, row_filter=call.text or None, selected_fields=FIELDS, **options)

    def first_search(self, call):
        self.table = self.catalog.load_table(TABLE)
        self.search(call)

    def exact(self, call):
        self.search(call, exact=True)

    def batch(self, call):
        self.table.search(self.queries, selected_fields=FIELDS).to_arrow()

    def join(self, call):
        self.table.join(row_filter=call.text, right_filter="TRUE").to_arrow()

    def scan(self, call):
        self.table.scan(call.text, selected_fields=FIELDS).to_arrow()

    def load(self, call):
        self.catalog.create_table(call.name, rows=vecberg.read_files(call.text), vectors="emb")

    def append(self, call):
        self.table.append(vecberg.read_files(call.name))

    def upsert(self, call):
        self.table.upsert(vecberg.read_files(call.name), "id")

    def overwrite(self, call):
        self.table.overwrite(vecberg.read_files(call.name), call.text)

    def update(self, call):
        self.table.update(call.text, RAISE)

    def delete(self, call):
        self.table.delete(call.text)

    def optimize(self, call):
        self.table.optimize()

    def expire(self, call):
        self.table.expire_snapshots(older_than="0s")

    def register(self, call):
        self.registry.register(call.name, call.text)

    def look_up(self, call):
        self.registry.schema(call.name)

    def ingest(self, call):
        source = {"brokers": call.text, "topics": "events", "until_end": True}
        vecberg.ingest(self.catalog, call.name, registry=self.registry, **source)


class Command(Interface):
    """Every call is a new process, so no search of it is warm."""

    program = Path(__file__).parents[2] / "build/cli/vecberg"
    select = ("--select", ",".join(FIELDS))

    def run(self, *arguments):
        command = [self.program, *arguments, "--format", "jsonl"]
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        assert done.returncode == 0, done.stderr

    def prepare(self, call):
        if call.feature == "register":
            Path("schema.avsc").write_text(call.text)

    def search(self, call, *options):
        where = ("--where", call.text) if call.text else ()
        self.run("search", TABLE, "--query", "query.npy", *self.select, *where, *options)

    first_search = search

    def exact(self, call):
        self.search(call, "--exact")

    def batch(self, call):
        self.run("search", TABLE, "--query", "queries.npy", *self.select)

    def join(self, call):
        self.run("join", TABLE, "--where", call.text, "--right-where", "TRUE")

    def scan(self, call):
        self.run("scan", TABLE, "--where", call.text, *self.select)

    def load(self, call):
        self.run("create", call.name, "--from", call.text, "--vector", "emb")

    def append(self, call):
        self.run("append", TABLE, call.name)

    def upsert(self, call):
        self.run("upsert", TABLE, call.name, "--key", "id")

    def overwrite(self, call):
        self.run("overwrite", TABLE, call.name, "--where", call.text)

    def update(self, call):
        self.run("update", TABLE, "--where", call.text, "--set", RAISE)

    def delete(self, call):
        self.run("delete", TABLE, "--where", call.text)

    def optimize(self, call):
        self.run("optimize", TABLE)

    def expire(self, call):
        self.run("expire", TABLE, "--older-than", "0s")

    def register(self, call):
        self.run("schema", "register", call.name, "schema.avsc")

    def look_up(self, call):
        self.run("schema", "show", call.name)

    def ingest(self, call):
        self.run("ingest", call.name, "--brokers", call.text, "--topic", "events", "--until-end")


def encoded(vector: np.ndarray) -> str:
    return base64.b64encode(vector.tobytes()).decode()


@cache
def json_rows(path: str) -> str:
    return json.dumps(pq.read_table(path).to_pylist())


class Http(Interface):
    """One connection of Python's client, whose own time is included. Replies are not parsed."""

    def __init__(self):
        self.server = Server(Command.program, "--upkeep-interval", 0, "--max-rows", 10**7)
        self.connection = self.server.connect()
        self.queries = [encoded(query) for query in np.load("queries.npy")]

    def close(self):
        self.connection.close()
        self.server.close()

    def prepare(self, call):
        if call.name.endswith(".parquet"):
            json_rows(call.name)

    def send(self, method, path, body=None):
        self.connection.request(method, path, body and body.encode())
        response = self.connection.getresponse()
        reply = response.read()
        assert response.status < 300, reply
        return reply

    def post(self, action, rows=None, **members):
        body = json.dumps(members)
        if rows:
            body = f'{{"rows": {json_rows(rows)}{", " if members else ""}{body[1:]}'
        self.send("POST", f"/v1/tables/{TABLE}/{action}", body)

    def search(self, call, **options):
        query = self.queries[call.serial % len(self.queries)]
        where = {"row_filter": call.text} if call.text else {}
        self.post("search", query=query, selected_fields=FIELDS, **where, **options)

    def exact(self, call):
        self.search(call, exact=True)

    def batch(self, call):
        self.post("search", query=self.queries, selected_fields=FIELDS)

    def scan(self, call):
        self.post("scan", row_filter=call.text, selected_fields=FIELDS, limit=10**7)

    def append(self, call):
        self.post("append", call.name)

    def upsert(self, call):
        self.post("upsert", call.name, join_cols=["id"])

    def overwrite(self, call):
        self.post("overwrite", call.name, overwrite_filter=call.text)

    def update(self, call):
        self.post("update", row_filter=call.text, set=RAISE)

    def delete(self, call):
        self.post("delete", row_filter=call.text)

    def optimize(self, call):
        self.post("jobs", kind="optimize")
        while b'"done"' not in (jobs := self.send("GET", f"/v1/tables/{TABLE}/jobs")):
            assert b'"failed"' not in jobs, jobs
            time.sleep(0.002)

    def register(self, call):
        self.send("POST", f"/subjects/{call.name}/versions", json.dumps({"schema": call.text}))

    def look_up(self, call):
        self.send("GET", f"/subjects/{call.name}/versions/latest")

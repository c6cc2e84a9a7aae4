"""Requests to our server, and replies from a stand-in on loopback, that are past a limit."""

import json
import sqlite3
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa
import pytest
from limits import MIB, limit, refused, sparse_file
from support import vectors

import vecberg

ITEMS = "/v1/tables/shop.items"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        with suppress(ConnectionError):
            self.server.answer(self)

    def reply(self, content):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def pour(self, status=200):
        """A body that never ends."""
        self.send_response_only(status)
        self.end_headers()
        while True:
            self.wfile.write(b" " * MIB)

    do_GET = do_POST = do_PUT = answer


@pytest.fixture
def stand_in(monkeypatch):
    """Plays every service, as its `answer` decides."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.uri = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.uri)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def list_tables(stand_in, **settings):
    return lambda: vecberg.load_catalog(uri=stand_in.uri, **settings).list_tables()


@limit("HTTP client: Body of a reply", "src/http VB_HTTP_DEFAULT_LIMIT")
def test_an_endless_reply(stand_in, limit):
    stand_in.answer = Handler.pour
    refused(list_tables(stand_in), f"{limit} bytes", memory=3 * limit)


@limit("HTTP client: Body of an error", "src/http MAX_ERROR_BODY_SIZE")
def test_an_endless_error(stand_in, limit):
    stand_in.answer = lambda request: request.pour(400)
    refused(list_tables(stand_in), f"{limit} bytes")


@limit("HTTP client: Headers", "src/http MAX_HEADER_SIZE")
def test_endless_headers(stand_in, limit):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n")
        while True:
            request.wfile.write(b"X: " + b"x" * 8000 + b"\r\n")

    stand_in.answer = answer
    refused(list_tables(stand_in), "/v1/config", memory=32 * limit)


@limit("REST catalog: Reply with an OAuth2", "src/iceberg/catalog MAX_TOKEN_REPLY")
def test_an_endless_token(stand_in, limit):
    stand_in.answer = Handler.pour
    refused(list_tables(stand_in, credential="id:secret"), f"{limit} bytes")


@limit("REST catalog: Levels", "src/iceberg/catalog MAX_LEVELS")
def test_endless_namespaces(stand_in, limit):
    def answer(request):
        parent = parse_qs(urlsplit(request.path).query).get("parent", [""])[0]
        below = [["n"] * (parent.count("n") + 1)]
        request.reply({"defaults": {}, "overrides": {}, "namespaces": below, "identifiers": []})

    stand_in.answer = answer
    refused(list_tables(stand_in), f"{limit} levels")


def create_in_s3():
    catalog = vecberg.load_catalog(uri="sqlite:///catalog.db", warehouse="s3://lake")
    catalog.create_table("a.b", pa.schema({"id": pa.int64()}))


@limit("AWS credentials: Profile", "src/http/aws MAX_FILE_SIZE")
def test_a_huge_profile(stand_in, monkeypatch, limit):
    monkeypatch.setenv("AWS_CONFIG_FILE", sparse_file("config", b"", 1024 * limit))
    refused(create_in_s3, f"{limit // MIB} MiB")


@limit("AWS credentials: Chain", "src/http/aws MAX_SOURCE_PROFILES")
def test_an_endless_chain_of_profiles(stand_in, monkeypatch, limit):
    Path("config").write_text(
        "[default]\nrole_arn = r\nsource_profile = a\n"
        "[profile a]\nrole_arn = r\nsource_profile = default\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    refused(create_in_s3, f"over {limit}")


@limit("AWS credentials: Reply", "src/http/aws MAX_REPLY_SIZE")
def test_endless_keys(stand_in, monkeypatch, limit):
    stand_in.answer = Handler.pour
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", stand_in.uri)
    refused(create_in_s3, f"{limit} bytes")


def too_large(server, route, body, limit):
    """The server refuses it without having grown by much more than the limit."""
    reply = server("POST", f"{ITEMS}/{route}", body, status=413)
    assert str(limit) in reply["error"]["message"]
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) * 1024 < 128 * MIB


@limit("Service: Body of a request", "server/server.c max_body")
def test_a_long_body(items, serve, limit):
    server = serve()
    server("POST", f"{ITEMS}/scan", b"{}".ljust(limit))
    too_large(server, "scan", b"{}".ljust(limit + 1), limit)
    too_large(server, "scan", (b" " * limit for _ in range(16)), limit)


@limit("Service: Arguments", "server SERVER_MAX_ARGUMENTS")
def test_too_many_arguments(items, serve, limit):
    server = serve()
    server("GET", "/v1/tables?" + "&".join(["a=1"] * limit))
    reply = server("GET", "/v1/tables?" + "&".join(["a=1"] * (limit + 1)), status=400)
    assert f"{limit} arguments" in reply["error"]["message"]


@limit("Service: `k`", "server/server.c max_k")
def test_too_large_a_k(items, serve, limit):
    too_large(serve(), "search", {"like": "id = 1", "k": limit + 1}, limit)


@limit("Service: Queries", "server/server.c max_batch")
def test_too_many_queries(items, serve, limit):
    too_large(serve(), "search", {"query": vectors(limit + 1).tolist()}, limit)


@limit("Service: Rows", "server/server.c max_rows")
def test_too_many_rows(items, serve, limit):
    too_large(serve(), "scan", {"limit": limit + 1}, limit)


@limit("Service: Body of a reply", "server MAX_REPLY")
def test_too_long_a_reply(catalog, serve, limit):
    controls = pa.array(["\1" * (MIB // 6)] * (limit // MIB + 1))  # JSON takes six bytes for each
    catalog.create_table("shop.items", rows={"s": controls})
    reply = serve()("POST", f"{ITEMS}/scan", {}, status=413)
    assert f"{limit // MIB} MiB" in reply["error"]["message"]


@limit("Registry: Schemas in one", "src/registry MAX_LISTED_SCHEMAS")
def test_a_listing_of_schemas_is_cut(serve, warehouse, limit):
    vecberg.load_registry(warehouse=warehouse).register("s", '"int"')
    with closing(sqlite3.connect(warehouse / "registry.db")) as store, store:
        store.executemany(
            "INSERT INTO vecberg_versions VALUES (?, 1, 1, 0, 0, NULL, NULL, NULL, NULL)",
            [(f"s{i}",) for i in range(limit)],
        )
    assert len(serve()("GET", f"/schemas?limit={2 * limit}")) == limit
